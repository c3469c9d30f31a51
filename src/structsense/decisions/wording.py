"""A decision in a few words."""

from collections.abc import Sequence

from structsense.facts.format import Ruling, Snapshot

_LONGEST = 80
_MOST_RULINGS = 3


def summary_of(rulings: Sequence[Ruling]) -> str:
    said = [_said(ruling) for ruling in rulings[:_MOST_RULINGS]]
    rest = len(rulings) - len(said)
    return "; ".join(said) + (f"; and {rest} more" if rest else "")


def _said(ruling: Ruling) -> str:
    wrong, right = _shown(ruling.wrong), _shown(ruling.right)
    if ruling.action == "reject_occurrence":
        return f"reject one occurrence of {wrong}"
    if not (ruling.wrong and ruling.right):
        return f"{ruling.action} {wrong or right}"
    before, after = _parts(ruling.wrong), _parts(ruling.right)
    differing = [name for name in before | after if before.get(name) != after.get(name)]
    # A new label or wording brings a new concept with it.
    chosen = [name for name in differing if not name.endswith("concept")] or differing
    changes = ", ".join(f"{name} to {after.get(name) or 'none'}" for name in chosen)
    return f"change {wrong}: {_cut(changes)}" if changes else f"confirm {right}"


def _parts(snapshot: Snapshot) -> dict[str, object]:
    saved = snapshot.saved
    if "evidence" not in saved:
        return {
            "text": saved.get("entity") or saved.get("term"),
            "label": saved.get("label"),
            "concept": saved.get("curie"),
        }
    values = {entry["field"]: str(entry["value"]) for entry in saved["evidence"]}
    return {**values, **{f"{entry['field']}.concept": entry.get("curie") for entry in saved["evidence"]}}


def _shown(snapshot: Snapshot | None) -> str:
    if not snapshot:
        return ""
    saved = snapshot.saved
    if "evidence" in saved:
        return f"[{_cut(' | '.join(str(entry['value']) for entry in saved['evidence']))}]"
    return f"'{_cut(saved.get('entity') or saved['term'])}' {saved.get('label', '')}".rstrip()


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"
