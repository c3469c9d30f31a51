"""The sources gathered for one question, and the sentences of them that the model is shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from structsense.documents.document import Document, Span
from structsense.graph.graph import Graph
from structsense.graph.model import Passage, Source
from structsense.graph.names import unqualified
from structsense.qa.retrieval import Found
from structsense.qa.terms import share, terms

_RANK_DECAY = 0.75
_OPENING = 0.3
"""A source's first sentence says what it is about, which later ones leave to a pronoun."""
_BRIDGE = 0.3
_ANY = 0.08


@dataclass(eq=False)
class Excerpt:
    """A passage, of which the model sees some sentences. Spans count from the start of the passage."""

    passage: Passage
    source: Source
    shown: set[Span] = field(default_factory=set)

    @cached_property
    def document(self) -> Document:
        return Document(self.passage.text)

    @cached_property
    def heading(self) -> str:
        return " ".join((self.passage.title or self.passage.section or "").split())

    @cached_property
    def subject(self) -> set[str]:
        return terms(unqualified(self.heading).partition(", ")[0])

    @cached_property
    def terms(self) -> set[str]:
        return terms(f"{self.heading} {self.passage.section or ''} {self.passage.text}")

    def names(self, other: "Excerpt") -> bool:
        """Whether this passage names what the other's document is about."""
        return bool(other.subject) and other.subject <= self.terms

    def sentence(self, span: Span) -> str:
        return self.passage.text[span.start : span.end]

    def __str__(self) -> str:
        """One line, so that no text can pass for the start of another source, or for the question."""
        text = " ".join(" ".join(map(self.sentence, sorted(self.shown))).split())
        return f"{self.heading}: {text}" if self.heading else text


class Evidence:
    def __init__(self, graph: Graph, *, compresses: bool, room: int) -> None:
        """`room` is the characters that fit the model. Past it the oldest sources make way."""
        self._graph, self._compresses, self._room = graph, compresses, room
        self._excerpts: dict[int, Excerpt] = {}
        self.has_news = False

    def shown(self) -> dict[int, Excerpt]:
        """Return the excerpts by their numbers, which never change."""
        numbered = [(n, excerpt) for n, excerpt in enumerate(self._excerpts.values(), 1) if excerpt.shown]
        while len(numbered) > 1 and sum(len(str(excerpt)) for _, excerpt in numbered) > self._room:
            del numbered[0]
        return dict(numbered)

    def add_found(self, found: Sequence[Found], query: str, budget: int) -> list[Excerpt]:
        sources = self._graph.sources({hit.passage.source for hit in found})
        links = [hit.link for hit in found if hit.link]
        nodes = self._graph.nodes({link.node for link in links})
        excerpts = [Excerpt(hit.passage, sources[hit.passage.source]) for hit in found]
        return self.add(excerpts, query, budget, [terms(node.name) for node in nodes.values()])

    def add(
        self, excerpts: Iterable[Excerpt], query: str, budget: int, bridges: Sequence[set[str]] = ()
    ) -> list[Excerpt]:
        """Show the sentences that bear most on the query, up to `budget` characters. Return what has grown.

        `bridges` are the names by which the walk went from one passage to another.
        """
        wanted, offers = terms(query), []
        for rank, fresh in enumerate(excerpts):
            excerpt = self._excerpts.get(fresh.passage.id, fresh)
            own = terms(excerpt.heading)
            for span in excerpt.document.sentences:
                if excerpt.sentence(span) in (excerpt.passage.title, excerpt.passage.section):
                    continue
                words = terms(excerpt.sentence(span))
                worth = (
                    _ANY + share(wanted - own, words) + _OPENING * (excerpt.passage.start + span.start == 0)
                )
                worth += _BRIDGE * any(name <= words and not name <= own for name in bridges)
                offers.append((worth * _RANK_DECAY**rank if self._compresses else -rank, rank, excerpt, span))
        budget = min(budget, self._room) if self._compresses else self._room
        chosen: list[tuple[int, Excerpt, Span]] = []
        for _, rank, excerpt, span in sorted(offers, key=lambda offer: -offer[0]):
            if span not in excerpt.shown and (span.end - span.start <= budget or not chosen):
                budget -= span.end - span.start
                chosen.append((rank, excerpt, span))
        chosen.sort(key=lambda choice: choice[0])
        return list(dict.fromkeys(self.show(excerpt, span) for _, excerpt, span in chosen))

    def show(self, excerpt: Excerpt, span: Span) -> Excerpt:
        """Show the sentences that a span touches."""
        excerpt = self._excerpts.setdefault(excerpt.passage.id, excerpt)
        touched = {s for s in excerpt.document.sentences if s.start < span.end and span.start < s.end}
        self.has_news |= not touched <= excerpt.shown
        excerpt.shown |= touched
        return excerpt
