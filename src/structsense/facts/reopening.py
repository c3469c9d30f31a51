"""A saved result that is open for edits. Whatever they do not touch is written back as it was read."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from structsense.errors import ConfigError
from structsense.facts.catalogue import Catalogue
from structsense.facts.findings import Entity, Findings, Item, Record
from structsense.facts.format import RECORD_KEYS, Snapshot, is_record
from structsense.facts.legacy_keys import concept_mapping, verification_keys
from structsense.facts.loading import read_result
from structsense.facts.opening import check_decisions, document_of, read_item
from structsense.facts.writing import ItemWriter, Json, empty_value, review_keys
from structsense.llm.replies import as_list
from structsense.schemas.repository import SchemaRepository


class OpenResult:
    def __init__(self, data: Mapping[str, Any], origin: str, home: Path | None) -> None:
        self._data, self._origin = dict(data), origin
        self.result = result = read_result(data, origin)
        self.document = document_of(result)
        if self.document.sha256 != result.document.sha256:
            raise self._edited("its text")
        self.schema = SchemaRepository(home).load(data)
        check_decisions(result, self.schema, origin)
        self._terms_key = "key_term_details" if "key_term_details" in data else "key_terms"
        self._entries: dict[Item, Json] = {self._read(saved): saved.saved for saved in self._saved_items()}
        self._loose = next((dict(entry) for item, entry in self._entries.items() if not item.key), {})
        self._edited_keys: set[str] = set()
        self.findings = self._findings()
        self.catalogue = Catalogue(self.document, self.schema, self.findings)
        self.catalogue.is_numbered = True
        sources = (
            source for e in result.entities for vote in e.provenance for source in vote.get("sources", ())
        )
        extractor = next((source.get("source_model") for source in sources), None) or "extractor_agent"
        self._writer = ItemWriter(self.document, self.schema, extractor, lambda entity: entity.number)

    def written(self) -> Json:
        """Return the result as it now stands. It shares the untouched parts with what was read."""
        for item in self.catalogue.changed:
            self._entries.pop(item, None)
            self._edited_keys.add(item.key)
        self.catalogue.changed.clear()
        data = dict(self._data)
        for key in self._edited_keys:
            entries = [self._entry(item) for item in self.findings.everything if item.key == key]
            if key:
                self._write(data, key, entries)
            else:
                self._write_loose(data, entries[0] if entries else {})
        optional = review_keys(self.findings)
        if self._edited_keys:
            optional["concept_mapping"] = concept_mapping(self.findings)
            counts = verification_keys(self.findings, self.schema)
            data |= {
                key: value for key, value in counts.items() if key in data and key not in self.schema.fields
            }
        data |= optional | {"rejected": [entry.model_dump() for entry in self.findings.rejected]}
        return {key: value for key, value in data.items() if value or key not in optional}

    def _saved_items(self) -> Iterator[Snapshot]:
        for key, listed in (("entities", "entities"), ("key_terms", self._terms_key)):
            for saved in filter(lambda member: isinstance(member, dict), self._data.get(listed, ())):
                spans = [(place["global_start"], place["global_end"]) for place in saved["occurrences"]]
                yield Snapshot.model_construct(key=key, saved=saved, spans=spans)
        if self.result.evidence:
            names = {*RECORD_KEYS, *(next(self.result.records())[1].model_extra or ())}
            yield Snapshot(key="", saved={k: v for k, v in self._data.items() if k in names}, is_listed=False)
        for key, members in (self.result.model_extra or {}).items():
            for saved in filter(is_record, as_list(members)):
                yield Snapshot.model_construct(key=key, saved=saved, is_listed=isinstance(members, list))

    def _read(self, saved: Snapshot) -> Item:
        text = self.document.text
        try:
            item = read_item(saved, self.schema)
        except LookupError as error:
            raise self._edited(f"the field {error} in `{saved.key or 'the result'}`") from None
        if isinstance(item, Entity):
            is_placed = all(
                type(s) is type(e) is int and s >= 0 and text[s:e] == item.text for s, e in item.spans
            )
            if not (item.spans and is_placed and item.key == saved.key):
                raise self._edited(f"the mention '{item.text}'")
        elif not any(item.values()):
            raise self._edited(f"a record in `{item.key}`")
        return item

    def _edited(self, what: str) -> ConfigError:
        return ConfigError(
            f"{self._origin} was edited: {what} no longer agrees with the evidence. Review the file as it "
            "was saved, or have it anchored again by `extract --preload_stage extraction_task:FILE`."
        )

    def _findings(self) -> Findings:
        mentions = [item for item in self._entries if isinstance(item, Entity)]
        records = [item for item in self._entries if isinstance(item, Record)]
        numbered = {entity.number: entity for entity in mentions if entity.label}
        for record in records:
            ids = {entry["field"]: entry.get("entity_id") for entry in self._entries[record]["evidence"]}
            for path, value in record.values():
                value.entity = numbered.get(ids.get(path))
        metadata = self._data.get("metadata")
        return Findings(
            entities=[entity for entity in mentions if entity.label],
            key_terms=[term for term in mentions if not term.label],
            records=records,
            rejected=list(self.result.rejected),
            edits=list(self.result.edits),
            decisions=list(self.result.review_decisions),
            chunk_count=metadata.get("total_chunks", 0) if isinstance(metadata, dict) else 0,
        )

    def _entry(self, item: Item) -> Json:
        if item not in self._entries:
            self._entries[item] = self._writer.item(item)
        return self._entries[item]

    def _write(self, data: Json, key: str, entries: list[Json]) -> None:
        was = data.get(key)
        if key == "key_terms" and self._terms_key != key:
            data |= {key: [entry["term"] for entry in entries], self._terms_key: entries}
        elif isinstance(was, list):
            # A member with no evidence was put there by hand, and stays.
            is_ours = is_record if key not in ("entities", "key_terms") else lambda m: isinstance(m, dict)
            data[key] = entries + [member for member in was if not is_ours(member)]
        elif entries:
            is_single = any(r.key == key and not r.is_listed for r in self.findings.records)
            data[key] = entries[0] if is_single else entries
        elif is_record(was):
            data[key] = None

    def _write_loose(self, data: Json, entry: Json) -> None:
        for name in self._loose.keys() - entry.keys():
            if node := self.schema.fields.get(name):
                data[name] = empty_value(node)
            else:
                del data[name]
        data |= {
            k: v for k, v in entry.items() if v not in (None, []) or k in self._loose or k in RECORD_KEYS
        }
