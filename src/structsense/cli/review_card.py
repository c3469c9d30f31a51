"""An item of a review as the terminal shows it."""

from collections.abc import Iterable, Iterator

from rich.text import Text

from structsense.documents.document import Document, Span
from structsense.export.contents import as_text
from structsense.printing import clean
from structsense.review.items import Concept, Field, ReviewItem

CONTEXT = 200
MAX_SENTENCES = 4


def line(*parts: str | tuple[str, str]) -> Text:
    """Join texts, each with a style or without, leaving out what could drive the terminal."""
    return Text.assemble(*(clean(p) if isinstance(p, str) else (clean(p[0]), p[1]) for p in parts))


def is_mention(item: ReviewItem) -> bool:
    return item.kind in ("entity", "key_term")


def card(document: Document, item: ReviewItem, place: int) -> Iterator[Text]:
    """`place` says which of a mention's occurrences to show."""
    label = item.label or ("key term" if is_mention(item) else "fields")
    status = "" if item.status == "pending" else f"  {item.status}"
    yield line(
        (item.text, "bold"), "  ", (label, "cyan"), (status, "red" if item.status == "rejected" else "green")
    )
    if item.concept:
        yield line((_concept(item.concept), "dim"))
    yield line()
    if is_mention(item):
        yield excerpt(document, item.spans[place : place + 1])
    else:
        yield from _evidence(document, item)
    yield line()
    for field in item.fields:
        if field.value is not None:
            yield field_line(field)
    doubts = item.doubts if item.status == "pending" else ()
    for doubt in doubts:
        yield line((f"? {doubt}", "yellow"))
    if item.remark and not any(item.remark in doubt for doubt in doubts):
        yield line((item.remark, "italic"))
    page = document.page_at(item.spans[place].start) if item.spans else None
    score = "" if item.score is None else f"{item.score:.2f}"
    facts = [
        f"Place {place + 1} of {len(item.spans)}" if is_mention(item) and len(item.spans) > 1 else "",
        f"Page {page}" if page else "",
        f"Judge's score {score}" if score and not any(score in doubt for doubt in doubts) else "",
    ]
    if any(facts):
        yield line((" · ".join(filter(None, facts)), "dim"))


def excerpt(document: Document, spans: Iterable[Span], context: int = CONTEXT) -> Text:
    """The sentence of the spans, in which they are marked with brackets too, for a terminal without colour."""
    spans = sorted(spans)
    first, last = spans[0].start, max(span.end for span in spans)
    sentence = Span(document.sentence_at(first).start, document.sentence_at(last - 1).end)
    start, end = max(sentence.start, first - context), min(sentence.end, last + context)
    shown, at = line("…" * (start > sentence.start)), start
    for span in spans:
        if span.end > at:
            marked = document.text[max(at, span.start) : span.end]
            shown += line(document.text[at : span.start], (f"[{marked}]", "bold reverse"))
            at = span.end
    return shown + line(document.text[at:end], "…" * (end < sentence.end))


def field_line(field: Field) -> Text:
    return line(
        (f"{field.path}: ", "dim"),
        "" if field.value is None else as_text(field.value),
        (" (inferred)" * field.is_inferred, "dim"),
        (f"  {_concept(field.concept)}" if field.concept and field.concept.match else "", "dim"),
        *((f"  conflict: {as_text(rival)}", "red") for rival in field.rivals),
    )


def _evidence(document: Document, item: ReviewItem) -> Iterator[Text]:
    """Values that stand in the text are marked. A supporting passage is marked only where it holds none."""
    stated = {span for field in item.fields if not field.is_inferred for span in field.spans}
    sentences: dict[Span, set[Span]] = {}
    for span in item.spans:
        sentences.setdefault(document.sentence_at(span.start), set()).add(span)
    for spans in list(sentences.values())[:MAX_SENTENCES]:
        yield excerpt(document, spans & stated or spans)
    if len(sentences) > MAX_SENTENCES:
        yield line((f"and {len(sentences) - MAX_SENTENCES} more sentences", "dim"))


def _concept(concept: Concept) -> str:
    return f"{concept.match.ontology_label} ({concept.match.curie})" if concept.match else "no concept"
