"""The tagger's corrections to one reading, each accounted for."""

from structsense.cases.tagger import Mention, Tagger
from structsense.documents.document import Chunk, Document
from structsense.documents.evidence import Mention as Proposal
from structsense.documents.evidence import locate_mentions
from structsense.facts.findings import Entity, Findings, Item
from structsense.facts.format import Step
from structsense.facts.mentions import entities_at, merge_entities
from structsense.search.embedder import Embedder


def revise(
    document: Document, chunk: Chunk, findings: Findings, tagger: Tagger, embedder: Embedder, stage: str
) -> None:
    text = document.text[chunk.start : chunk.end]
    proposed = list(dict.fromkeys(map(_mention, findings.entities)))
    revised = tagger.revise(text, proposed, embedder)
    located = locate_mentions(document, chunk, [Proposal(*mention) for mention in revised])
    entities = merge_entities(
        entity
        for (_, label), spans in zip(revised, located, strict=True)
        for entity in entities_at(document, spans, label)
    )
    kept = {_mention(entity): entity for entity in entities}
    reasons: dict[Item, str] = {}
    for old in findings.entities:
        heir = kept.get(_mention(old)) or next((new for new in entities if _overlap(old, new)), None)
        if heir:
            heir.extra = heir.extra or old.extra
        if _mention(old) not in kept:
            reasons[old] = (
                f"by the collection's cases it is '{heir.text}' ({heir.label})"
                if heir
                else "the collection's cases speak against it"
            )
    findings.remove(stage, reasons)
    findings.entities = entities
    added, dropped = [m for m in kept if m not in proposed], [m for m in proposed if m not in kept]
    if added or dropped:
        detail = {"added": [*map(_described, added)], "dropped": [*map(_described, dropped)]}
        findings.trajectory.append(Step(step="tagger", start=chunk.start, end=chunk.end, detail=detail))


def _mention(entity: Entity) -> Mention:
    return " ".join(entity.text.split()), entity.label


def _described(mention: Mention) -> dict[str, str]:
    return {"entity": mention[0], "label": mention[1]}


def _overlap(one: Entity, other: Entity) -> bool:
    return any(a.start < b.end and b.start < a.end for a in one.spans for b in other.spans)
