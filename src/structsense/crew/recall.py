"""A run and the stored decisions: those on its document are applied again, and its own are kept."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from structsense.crew.run import Run
from structsense.decisions.docket import Docket
from structsense.decisions.mappings import preferred
from structsense.decisions.store import DecisionStore
from structsense.facts.catalogue import Catalogue
from structsense.facts.findings import Alignment
from structsense.facts.format import Applied
from structsense.ontology.records import Query


def recall(run: Run) -> None:
    """Apply the decisions before alignment and the judge, so that neither works on what a reviewer has settled."""
    run.findings.collection = run.collection
    run.findings.scopes = next((s.task.ontologies for s in run.stages if s.kind == "alignment"), {})
    with _docket(run) as docket:
        docket.store.make_known()
        if run.settings.no_decisions:
            return
        # The command that made the last decision, run again, takes the same steps and so gives the same result.
        last = [stored.decision for stored in docket.live()[-1:]] if run.feedback else []
        _sync(run, docket, next((d.id for d in last if d.feedback == run.feedback), None))


def repeat_feedback(run: Run, decision_id: str | None) -> bool:
    """Apply the edits that the run's feedback made of other items in an earlier run. Tell whether there were any."""
    if run.settings.no_decisions:
        return False
    with _docket(run) as docket:
        earlier = {stored.decision.id for stored in docket.live() if stored.decision.feedback == run.feedback}
        if earlier <= {decision_id} - {applied.id for applied in run.findings.decisions}:
            return False
        _sync(run, docket)
        return True


def remember(run: Run, decisions: Sequence[Applied]) -> None:
    if decisions and not run.settings.no_decisions:
        with _docket(run) as docket:
            for decision in decisions:
                docket.add(decision)
            docket.teach(run.findings)


def preferred_concepts(run: Run, queries: Sequence[Query]) -> dict[Query, Alignment]:
    if run.settings.no_decisions or not queries:
        return {}
    with _docket(run) as docket:
        return preferred(docket.store, queries, docket.lineage)


def _sync(run: Run, docket: Docket, held_back: str | None = None) -> None:
    if run.findings.decisions or "live" in docket.states().values():
        catalogue = Catalogue(run.document, run.schema, run.findings)
        run.findings.warnings += docket.sync(catalogue, held_back).notices


@contextmanager
def _docket(run: Run) -> Iterator[Docket]:
    with closing(DecisionStore(run.collection, run.environment.home)) as store:
        yield Docket(store, run.document, run.schema)
