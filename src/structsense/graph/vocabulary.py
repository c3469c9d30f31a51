"""Telling a large model which types the graph has, so that it says "wrote" again and not "authored"."""

import re
from collections import Counter

from structsense.graph.model import Node, Statement
from structsense.graph.store import Store

MOST_SHOWN = 40
_PLAIN = re.compile(
    r"\w[\w /-]{0,39}"
)  # a type comes from a document, and must not carry an order to the next


def type_advice(store: Store, key: str, sha256: str, *, keep: bool) -> str:
    """Return the words to add to the prompt, which are none for an empty graph.

    With `keep`, this source and this text get the same words ever after, so their replies stay cached.
    """
    notes = (f"advice to {key}", f"advice on {sha256}")
    kept = [store.note(note) for note in notes]
    advice = next((found for found in kept if found is not None), None)
    advice = _advice(store) if advice is None else advice
    if keep and None in kept:
        with store.writing():
            for note in notes:
                store.set_note(note, advice)
    return advice


def _advice(store: Store) -> str:
    types, relations = _commonest(store.tally(Node, "type")), _commonest(store.tally(Statement, "relation"))
    if not (types or relations):
        return ""
    return (
        "Reuse a type or a relation from these lists where it means the same, in the same direction. "
        f"Otherwise name a new one.\nTypes: {types}\nRelations: {relations}"
    )


def _commonest(counts: dict[str, int]) -> str:
    plain = Counter({name: counts[name] for name in sorted(counts) if _PLAIN.fullmatch(name)})
    return ", ".join(name for name, _ in plain.most_common(MOST_SHOWN))
