"""From the mentions that a model lists to entities with offsets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from structsense.documents.document import Chunk, Document, Span
from structsense.documents.evidence import Mention, locate_mentions
from structsense.facts.findings import Entity, lower_agreement
from structsense.facts.format import ResultEntity
from structsense.facts.values import Unfit, fit_value
from structsense.llm.request import JsonSchema
from structsense.schemas.from_prose import COMPUTED
from structsense.schemas.schema import LABEL_KEYS, TEXT_KEYS, properties

NOT_IN_TEXT = "not in the text"
Reject = Callable[[str, Any], None]

# A model's word on these is never taken: an ID comes from an ontology, and an offset from the text.
_OURS = COMPUTED | ResultEntity.model_fields.keys()


def ground_mentions(
    document: Document,
    chunk: Chunk,
    proposals: Sequence[Any],
    schema: JsonSchema,
    reject: Reject,
    *,
    labelled: bool,
) -> list[Entity]:
    readable = []
    for proposal in proposals:
        try:
            readable.append((proposal, *read_mention(proposal, schema, labelled, reject)))
        except Unfit as error:
            reject(str(error), proposal)
    located = locate_mentions(document, chunk, [mention for _, mention, _ in readable])
    entities = []
    for (proposal, mention, extra), spans in zip(readable, located, strict=True):
        if not spans:
            reject(NOT_IN_TEXT, proposal)
        entities += entities_at(document, spans, mention.label, extra)
    return merge_entities(entities)


def entities_at(
    document: Document, spans: Iterable[Span], label: str, extra: dict[str, list[Any]] | None = None
) -> list[Entity]:
    """Return an entity for each spelling, so that `text[start:end]` is the entity at every occurrence."""
    spellings = defaultdict(list)
    for span in spans:
        spellings[document.text[span.start : span.end]].append(span)
    return [Entity(text, label, places, dict(extra or {})) for text, places in spellings.items()]


def merge_entities(entities: Iterable[Entity]) -> list[Entity]:
    """Fold each entity into the first with its spelling and label. Return those, in the order of the text."""
    merged: dict[tuple[str, str], Entity] = {}
    for entity in entities:
        first = merged.setdefault((entity.text, entity.label.casefold()), entity)
        if first is not entity:
            first.spans += entity.spans
            lower_agreement(first, entity)
            for name, values in entity.extra.items():
                known = first.extra.get(name, [])
                first.extra[name] = [*known, *(value for value in values if value not in known)]
    for entity in merged.values():
        entity.spans = sorted(set(entity.spans))
    return sorted(merged.values(), key=lambda entity: entity.spans[0])


def label_key(schema: JsonSchema) -> str:
    return next((key for key in LABEL_KEYS if key in properties(schema)), "label")


def read_mention(
    proposal: Any, schema: JsonSchema, labelled: bool, reject: Reject
) -> tuple[Mention, dict[str, list[Any]]]:
    fields = proposal if isinstance(proposal, dict) else {"entity": proposal}
    text_key = next((key for key in TEXT_KEYS if fields.get(key) is not None), "entity")
    text = fields.get(text_key)
    if type(text) not in (str, int, float) or not str(text).strip():
        raise Unfit("it has no text")
    used = {text_key}
    label = ""
    if labelled:
        used.add(key := next((key for key in LABEL_KEYS if fields.get(key)), "label"))
        is_optional = bool(schema) and label_key(schema) not in properties(schema)
        given = fields.get(key) or ("entity" if is_optional else None)
        if not isinstance(given, str) or not given.strip():
            raise Unfit("it has no label")
        label = fit_value(given.strip(), properties(schema).get(label_key(schema), {}))
    context = fields.get("context") or fields.get("sentence")
    others = {
        name: value for name, value in fields.items() if name not in used and value not in (None, "", [])
    }
    return Mention(str(text).strip(), label, context if isinstance(context, str) else None), _extra(
        others, schema, reject
    )


def _extra(fields: dict[str, Any], schema: JsonSchema, reject: Reject) -> dict[str, list[Any]]:
    extra = {}
    for name, value in fields.items():
        node = properties(schema).get(name)
        if name in _OURS and (node is None or (name in ResultEntity.model_fields and name != "id")):
            continue
        try:
            is_plain = node and node.get("type") not in ("object", "array")
            extra["id_" if name == "id" else name] = [fit_value(value, node) if node and is_plain else value]
        except Unfit as error:
            reject(str(error), {"field": f"entities.{name}", "value": value})
    return extra
