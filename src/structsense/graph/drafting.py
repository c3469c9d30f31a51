"""From a document to a draft, through the extraction pipeline, and from a saved result to one."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from structsense.app import StructSenseFlow
from structsense.decisions.saved import apply_decisions
from structsense.documents.document import Document
from structsense.errors import ConfigError
from structsense.export.contents import Contents
from structsense.facts.opening import document_of
from structsense.graph.draft import Draft
from structsense.graph.items import Item
from structsense.graph.results import ResultReader
from structsense.llm.usage import Usage
from structsense.schemas.marks import MOST
from structsense.schemas.repository import SchemaRepository
from structsense.yaml_file import read_yaml

_CONFIG = Path(__file__).with_name("extraction.yaml")
_EXAMPLES = Path(__file__).with_name("examples.yaml")
_WITHOUT_EFFECT = ("api_key", "env_file", "max_workers", "no_cache")


class Drafter:
    def __init__(
        self,
        config: str | Path | None,
        facts_per_chunk: int | None,
        home: Path | None,
        arguments: dict[str, Any],
    ) -> None:
        self._config, self._home = config or _CONFIG, home
        self._arguments = {name: value for name, value in arguments.items() if value is not None}
        if not (config or self._arguments.keys() & {"schema", "instruction"}):
            schema = SchemaRepository(home).load("relations").to_json()
            schema["x-examples"] = read_yaml(_EXAMPLES)["examples"]
            if facts_per_chunk:
                schema["properties"]["relations"][MOST] = facts_per_chunk
            self._arguments["schema"] = schema
        elif facts_per_chunk:
            raise ConfigError("--facts_per_chunk works only with no --config or --schema. Leave one out.")
        telling = {n: _content(v) for n, v in self._arguments.items() if n not in _WITHOUT_EFFECT}
        settings = (_content(self._config), sorted(telling.items()))
        self.method = hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]

    async def from_document(self, item: Item, document: Document) -> Draft:
        flow = StructSenseFlow(self._config, source=document, enable_human_feedback=False, **self._arguments)
        result = await flow.information_extraction_task()
        contents = Contents(result, item.key)
        usage = Usage(**contents.result.usage.model_dump(exclude={"stages"}))
        return replace(_draft(item.key, item.kind, contents, document, self.method), usage=usage)

    def from_result(self, item: Item, contents: Contents) -> Draft:
        decided = apply_decisions(contents.saved, self._arguments.get("collection"), self._home)
        contents = contents if decided is contents.saved else Contents(dict(decided), item.key)
        kind = "result" if item.kind == "document" else item.kind
        return _draft(item.key, kind, contents, document_of(contents.result), "saved")


def _draft(key: str, kind: str, contents: Contents, document: Document, method: str) -> Draft:
    read = ResultReader(contents, document)
    errors = list(dict.fromkeys(problem.error for problem in contents.result.errors))
    rulings = (ruling for decision in contents.result.review_decisions for ruling in decision.rulings)
    wrong = (ruling.wrong.saved for ruling in rulings if ruling.wrong and ruling.action.startswith("reject"))
    refused = [name for saved in wrong if isinstance(name := saved.get("entity") or saved.get("term"), str)]
    return Draft(key, kind, document, read.things, read.facts, errors, method, refused)


def _content(value: Any) -> Any:
    """A config or schema that was edited is another method, though its path is the same."""
    is_file = isinstance(value, str | Path) and os.path.isfile(value)  # noqa: PTH113  (any text may be given)
    return Path(value).read_bytes() if is_file else value
