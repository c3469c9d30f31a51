"""Stored decisions and saved results."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from structsense.cases.collection import collection_name
from structsense.cases.records import Case
from structsense.decisions.docket import Docket
from structsense.decisions.store import DecisionStore
from structsense.errors import ConfigError
from structsense.facts.loading import read_result, read_saved
from structsense.facts.opening import document_of
from structsense.facts.reopening import OpenResult
from structsense.schemas.repository import SchemaRepository


def open_store(
    given: str | None, of_result: str | None, fallback: str | None, home: Path | None
) -> DecisionStore:
    """Open the collection that is given, or else the result's own, unless that is another machine's."""
    if of_result and not given:
        store = DecisionStore(of_result, home)
        if store.is_known():
            return store
        store.close()
    return DecisionStore(collection_name(given or fallback), home)


def open_reviewed(path: Path, home: Path | None) -> OpenResult | None:
    """Return None if the file is not a result with decisions."""
    try:
        data = read_saved(path) if path.is_file() else {}
    except ConfigError:
        return None
    return OpenResult(data, str(path), home) if data.get("review_decisions") else None


def learn_from(opened: OpenResult, collection: str, home: Path | None) -> list[Case]:
    """Store a result's decisions as a review of it would, and return the cases that they give."""
    with closing(DecisionStore(collection, home)) as store:
        docket = Docket(store, opened.document, opened.schema)
        docket.sync(opened.catalogue)
        return docket.teach(opened.findings)


def apply_decisions(
    result: Mapping[str, Any], collection: str | None = None, home: Path | None = None
) -> Mapping[str, Any]:
    """Return a result with every stored decision on its document applied: the same object if none is new."""
    saved = read_result(result, "The result")
    with closing(open_store(collection, saved.collection, None, home)) as store:
        docket = Docket(store, document_of(saved), SchemaRepository(home).load(result))
        if not docket.states():
            return result
        opened = OpenResult(result, "The result", home)
        news = docket.sync(opened.catalogue)
    if not (news.steps or news.notices):
        return result
    return opened.written() | {"warnings": list(dict.fromkeys([*saved.warnings, *news.notices]))}
