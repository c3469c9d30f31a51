"""A result's trajectory, as lines for a person."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from structsense.facts.format import Step

_OPENING = 60


def trajectory_lines(steps: Sequence[Step], text: str) -> Iterator[str]:
    if not steps:
        yield "Each chunk was read once, with no cases, so there is no trajectory."
    for (start, end), own in groupby(steps, lambda step: (step.start, step.end)):
        yield f"Characters {start} to {end}: {' '.join(text[start : min(start + _OPENING, end)].split())}..."
        for step in own:
            yield f"  {step.step} {step.detail.get('number', '')}".rstrip()
            for name, items in step.detail.items():
                if isinstance(items, list) and (items or name == "found"):
                    yield f"    {name}: {'; '.join(map(_shown, items)) or 'nothing'}"


def _shown(item: dict[str, Any]) -> str:
    first, *rest = map(str, item.values() or [""])
    return f"{first} ({', '.join(rest)})" if rest else first
