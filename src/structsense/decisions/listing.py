"""List and forget a collection's stored decisions."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from structsense.cases.store import CaseStore
from structsense.config.environment import Environment
from structsense.decisions.docket import Docket
from structsense.decisions.lessons import origin_of, places_of
from structsense.decisions.saved import open_store
from structsense.decisions.store import DecisionStore, Stored
from structsense.decisions.wording import summary_of
from structsense.documents.document import Document
from structsense.errors import ConfigError
from structsense.facts.loading import read_result, read_saved
from structsense.facts.opening import document_of
from structsense.schemas.repository import SchemaRepository

File = str | Path | None


@dataclass(frozen=True)
class Listed:
    id: str
    made: str
    document: str
    """Its latest name, or the start of its hash if it has none."""
    task: str
    summary: str


def list_decisions(collection: str | None = None, result: File = None, env_file: File = None) -> list[Listed]:
    """Return the collection's decisions, oldest first. With `result`, only those on that file's document."""
    with _chosen(collection, result, env_file) as (store, stored):
        return _listed(store, stored)


def forget_decisions(
    names: Sequence[str], collection: str | None = None, result: File = None, env_file: File = None
) -> int:
    """Forget decisions by ID, by their document's name, or "all", with their mappings and cases. Return how many."""
    with _chosen(collection, result, env_file) as (store, stored):
        known = [{"all", row.id, row.document} for row in _listed(store, stored)]
        if unknown := set(names).difference(["all"], *known):
            raise ConfigError(
                f"The collection {store.collection} has no decision or document '{min(unknown)}'. "
                "`review --list` shows those it has."
            )
        chosen = [one for one, own in zip(stored, known, strict=True) if not own.isdisjoint(names)]
        _forget_cases(store, chosen)
        store.withdraw([one.decision.id for one in chosen], "forgotten")
        store.drop_unused_texts()
        return len(chosen)


@contextmanager
def _chosen(
    collection: str | None, result: File, env_file: File
) -> Iterator[tuple[DecisionStore, list[Stored]]]:
    environment = Environment.load(env_file)
    data = read_saved(Path(result).expanduser()) if result else {}
    saved = read_result(data, str(result)) if result else None
    fallback, home = environment.collection, environment.home
    with closing(open_store(collection, saved.collection if saved else None, fallback, home)) as store:
        docket = saved and Docket(store, document_of(saved), SchemaRepository(home).load(data))
        yield store, docket.live() if docket else store.live()


def _listed(store: DecisionStore, stored: Sequence[Stored]) -> list[Listed]:
    names = {
        (task, version.lineage): version.name or version.lineage[:12]
        for task in {one.task for one in stored}
        for version in reversed(store.versions(task))
    }
    return [
        Listed(
            one.decision.id,
            one.made,
            names[one.task, one.lineage],
            one.task,
            summary_of(one.decision.rulings),
        )
        for one in stored
    ]


def _forget_cases(store: DecisionStore, chosen: Sequence[Stored]) -> None:
    """Remove the cases of the sentences that these decisions are about, or all of a document that keeps none."""
    ids = {one.decision.id for one in chosen}
    left = {origin_of(one.task, one.lineage) for one in store.live() if one.decision.id not in ids}
    documents = {sha256: Document(store.text(sha256)) for sha256 in {one.sha256 for one in chosen}}
    sentences: dict[str, set[str]] = {}
    for one in chosen:
        document = documents[one.sha256]
        spans = {document.sentence_at(span.start) for r in one.decision.rulings for span in places_of(r)}
        quotes = sentences.setdefault(origin_of(one.task, one.lineage), set())
        quotes.update(" ".join(document.text[start:end].split()) for start, end in spans)
    cases = CaseStore(store.collection, store.home)
    gone = [
        case.id
        for case in cases.cases()
        if case.origin in sentences
        and (case.origin not in left or any(q in case.text or case.text in q for q in sentences[case.origin]))
    ]
    if gone:
        cases.remove(gone)
