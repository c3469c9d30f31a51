"""Items as a model is shown them: one line each, under the passage they come from."""

from structsense.crew.question import as_json
from structsense.documents.document import Document, Span
from structsense.facts.findings import Alignment, Entity, Item, plain
from structsense.facts.support import sentence_around


def item_line(item: Item) -> str:
    if isinstance(item, Entity):
        label = f" {item.label}" if item.label else ""
        extra = f" {as_json({name: values[0] for name, values in item.extra.items()})}" if item.extra else ""
        return f"{as_json(' '.join(item.text.split()))}{label}{extra}{_concept(item.alignment)}"
    concepts = "".join(
        f"; {path}{concept}" for path, value in item.values() if (concept := _concept(value.alignment))
    )
    return as_json(plain(item.fields)) + concepts


def passage_of(document: Document, item: Item) -> str:
    """Return the sentences that hold the first evidence for each of an item's values."""
    spans = [item.spans[0]] if isinstance(item, Entity) else [value.spans[0] for _, value in item.values()]
    joined: list[Span] = []
    for start, end in sorted({sentence_around(document, span) for span in spans}):
        if joined and not document.text[joined[-1].end : start].strip():
            joined[-1] = Span(joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Span(start, end))
    return " [...] ".join(" ".join(document.text[start:end].split()) for start, end in joined)


def _concept(alignment: Alignment | None) -> str:
    return (
        f" = {alignment.lookup.matches[0].ontology_label}" if alignment and alignment.lookup.matches else ""
    )
