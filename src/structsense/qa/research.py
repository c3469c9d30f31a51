"""Find what the graph cannot answer on a topic, and offer pages that might."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from structsense.graph.graph import Graph
from structsense.graph.model import Source
from structsense.llm.reply_schemas import array_of, object_of
from structsense.ontology.endpoint import Refused
from structsense.qa.inquiry import QUERY, Inquiry, Move, settled
from structsense.qa.records import Approve, Candidate, Research, Step
from structsense.qa.terms import terms
from structsense.qa.tools import OUTSIDE
from structsense.tools.outside import Page


async def research(
    new_inquiry: Callable[[], Inquiry],
    topic: str,
    approve: Approve | None,
    store: Callable[[Inquiry, Candidate], Awaitable[bool]],
) -> Research:
    inquiry = new_inquiry()
    gaps = await _gaps(inquiry, new_inquiry, topic)
    candidates: dict[str, Candidate] = {}
    added: list[Candidate] = []
    for gap in gaps:
        before = len(added)
        for tool in inquiry.tools.searches:
            for candidate in await _candidates(inquiry, tool, gap, topic):
                if candidate.url in candidates:
                    continue
                candidates[candidate.url] = candidate
                is_approved: bool = await settled(approve(candidate)) if approve else False
                if is_approved and await store(inquiry, candidate):
                    added.append(candidate)
            if len(added) > before:
                break
    steps, errors = tuple(inquiry.steps), tuple(dict.fromkeys(inquiry.errors))
    return Research(topic, tuple(gaps), tuple(candidates.values()), tuple(added), steps, errors)


async def _gaps(inquiry: Inquiry, new_inquiry: Callable[[], Inquiry], topic: str) -> list[str]:
    """The model proposes questions. One is a gap only if the graph then fails to answer it."""
    inquiry.tools.question = topic
    await inquiry.carry_out(Move(Step("search_passages", topic)))
    step, most = Step("gaps", topic), inquiry.settings.max_gaps
    material, schema = (
        inquiry.material(f"Topic: {topic}"),
        object_of(questions=array_of(QUERY, maxItems=most)),
    )
    proposed = (await inquiry.model.ask(step, inquiry.config.prompts.gaps, material, schema))["questions"]
    own = [topic] if topic.endswith(("?", "？")) else []
    # A small model may ask about the passages in place of the topic.
    on_topic = [question for question in proposed if terms(question) & terms(topic)]
    questions = list(dict.fromkeys([*own, *on_topic]))[:most] or [f"What about {topic}?"]
    step.observation = " ".join(questions)
    await inquiry.record(step)
    gaps = []
    for question in questions:
        trial = new_inquiry()
        trial.tools.question = question
        await trial.answer_at_once()
        inquiry.steps += trial.steps
        gaps += [] if trial.verdict.claims else [question]
    return gaps


async def _candidates(inquiry: Inquiry, tool: str, gap: str, topic: str) -> list[Candidate]:
    """Search for a gap, or for the topic if the gap's wording would carry too much of the graph outside."""
    step, started, pages = Step(tool, gap if inquiry.may_leave(gap) else topic), time.perf_counter(), []
    try:
        pages = await asyncio.to_thread(
            inquiry.tools.searches[tool].search, step.input, inquiry.settings.max_pages
        )
    except Refused as error:
        step.error = str(error)
        inquiry.errors.append(f"{tool}: {error}")
    fresh = await new_pages(inquiry.graph, pages)
    step.observation, step.seconds = "; ".join(page.title for page in fresh), time.perf_counter() - started
    await inquiry.record(step)
    return [Candidate(gap, page.title, page.url, page.text, OUTSIDE[tool]) for page in fresh]


async def new_pages(graph: Graph, pages: list[Page]) -> list[Page]:
    """A search gives only part of a page, which must not replace what the graph holds under that address."""
    known = await asyncio.to_thread(graph.store.find, Source, "key", [page.url for page in pages])
    return [page for page in pages if page.url not in {source.key for source in known}]
