"""Find passages by their words, by their meaning, and by walking the graph from the best of those.

A question that takes two steps rarely shares words with its second passage. That one is reached through an
entity of the first, and counts for more the more it has of what the first left unanswered.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from structsense.graph.graph import Graph
from structsense.graph.model import Hit, NodePassage, Passage
from structsense.qa.naming import Name, names_in
from structsense.qa.settings import QASettings
from structsense.qa.terms import terms

CANDIDATES = 20
STARTS = 3
"""The passages that each hop sets out from."""
FAN_OUT = 12
"""A node with more passages than this is a hub, and leads only to those that are about it."""
MOST_REACHED = 60
NAMED = 0.6
"""What a passage gains by being about an entity of the query. Words and meaning together give at most 1."""
LINK = 0.4
"""The share of a start's score that a link alone passes on. The rest is earned by unanswered words."""
MENTION = 0.4
"""The worth of mentioning an entity, beside being about it."""


@dataclass(frozen=True)
class Link:
    passage: int
    """Where the walk came from."""
    node: int


@dataclass(frozen=True)
class Found:
    passage: Passage
    score: float = 0.0
    link: Link | None = None


def retrieve(graph: Graph, query: str, settings: QASettings, avoided: Collection[int] = ()) -> list[Found]:
    """Return the best passages, best first. `avoided` are passages to leave out."""
    with graph.store.reading():
        search = _Search(graph, query, avoided)
        if settings.dense_weight < 1:
            search.add(graph.search_words(query, max(CANDIDATES, settings.top_k)), 1 - settings.dense_weight)
        if settings.dense_weight > 0:
            search.add(graph.search_meaning(query, max(CANDIDATES, settings.top_k)), settings.dense_weight)
        if settings.use_graph:
            search.favour(names_in(graph, query))
            for _ in range(settings.max_hops):
                search.hop()
        return search.best(settings.top_k)


class _Search:
    def __init__(self, graph: Graph, query: str, avoided: Collection[int]) -> None:
        self._graph, self._wanted, self._avoided = graph, terms(query), avoided
        self._own: dict[int, float] = {}
        """What a passage scores without a walk."""
        self._walked: dict[int, tuple[float, Link]] = {}
        self._passages: dict[int, Passage] = {}
        self._matches: dict[int, set[str]] = {}
        self._left: set[int] = set()
        self._named: set[int] = set()

    def add(self, hits: Sequence[Hit], weight: float) -> None:
        """BM25 and cosine have different scales, so each is stretched from its last hit to its first."""
        floor = min(hit.score for hit in hits) if len(hits) >= CANDIDATES else 0.0
        for hit in hits:
            self._raise(hit.passage, weight * (hit.score - floor) / max(hits[0].score - floor, 1e-12))

    def favour(self, names: Sequence[Name]) -> None:
        """Raise the passages of the entities that the query names."""
        self._named = {node.id for name in names for node in name.nodes}
        holders = self._graph.passages_of(self._named, FAN_OUT + 1)
        for name in names:
            # One plain word, such as "band", is less likely to be meant as a name.
            weight = NAMED if len(terms(name.text)) > 1 or not name.text.islower() else NAMED / 3
            pooled = [passage for node in name.nodes for passage in holders[node.id]]
            for passage, strength in _strengths(pooled).items():
                self._raise(passage, weight * strength)

    def hop(self) -> None:
        starts = [passage for passage in self._ranked()[:STARTS] if passage not in self._left]
        self._left.update(starts)
        ways = sorted(self._ways(starts), key=lambda way: -way[0])[:MOST_REACHED]
        self._read([*self._own, *(passage for _, passage, _ in ways)])
        counts = Counter(word for matches in self._matches.values() for word in matches)
        weights = {word: math.log(1 + len(self._matches) / count) for word, count in counts.items()}
        for strength, passage, link in ways:
            unanswered = weights.keys() - self._matches[link.passage]
            news = math.fsum(weights[word] for word in unanswered & self._matches[passage])
            news /= math.fsum(weights[word] for word in unanswered) + 1
            score = strength * (LINK + (1 - LINK) * news)
            if score > self._walked.get(passage, (0.0,))[0]:
                self._walked[passage] = score, link

    def best(self, limit: int) -> list[Found]:
        ranked = self._ranked()[:limit]
        self._read(ranked)
        return [
            Found(self._passages[passage], self._score(passage), self._walked.get(passage, (0, None))[1])
            for passage in ranked
            if passage in self._passages
        ]

    def _ways(self, starts: list[int]) -> list[tuple[float, int, Link]]:
        """Return each passage that shares a node with a start, with the most that it can score that way."""
        self._read(starts)
        mentions = self._graph.mentions_in(starts)
        sources = self._graph.sources({self._passages[start].source for start in starts})
        links = [Link(start, mention.node) for start in starts for mention in mentions[start]]
        links += [Link(s, node) for s in starts if (node := sources[self._passages[s].source].subject)]
        # The passages of a node that the query names have had their due.
        holders = self._graph.passages_of({link.node for link in links} - self._named, FAN_OUT + 1)
        return [
            (self._score(link.passage) * strength, passage, link)
            for link in dict.fromkeys(links)
            for passage, strength in _strengths(
                [holder for holder in holders.get(link.node, ()) if holder.passage != link.passage]
            ).items()
            if passage not in self._avoided
        ]

    def _raise(self, passage: int, amount: float) -> None:
        if passage not in self._avoided:
            self._own[passage] = self._own.get(passage, 0.0) + amount

    def _score(self, passage: int) -> float:
        own, walked = self._own.get(passage, 0.0), self._walked.get(passage, (0.0,))[0]
        return max(own, walked) + min(own, walked) / 2

    def _ranked(self) -> list[int]:
        return sorted({*self._own, *self._walked}, key=lambda passage: (-self._score(passage), passage))

    def _read(self, ids: Collection[int]) -> None:
        for number, passage in self._graph.passages([i for i in ids if i not in self._passages]).items():
            self._passages[number] = passage
            self._matches[number] = self._wanted & terms(f"{passage.title or ''} {passage.text}")


def _strengths(holders: Sequence[NodePassage]) -> dict[int, float]:
    """Share a node's pull among its passages: most to those about it, and the less the more there are."""
    about = [holder.passage for holder in holders if holder.is_about]
    others = [holder.passage for holder in holders if not holder.is_about] if len(holders) < FAN_OUT else []
    return {passage: MENTION / math.sqrt(len(others)) for passage in others} | {
        passage: 1 / math.sqrt(len(about)) for passage in about
    }
