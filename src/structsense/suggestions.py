"""The end of an error message about a mistyped name."""

import difflib
from collections.abc import Iterable


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the valid name most like `name`, if one is alike enough."""
    by_lower = {option.lower(): option for option in valid}
    found = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[found[0]] if found else None


def suggest(name: str, valid: Iterable[str]) -> str:
    options = list(valid)
    guess = nearest(name, options)
    return f"Did you mean '{guess}'?" if guess else f"Valid names: {', '.join(options) or 'none'}."
