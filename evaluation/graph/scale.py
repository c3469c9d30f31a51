"""A generated graph of a million edges with hubs: the time to add to it, and reading while it is written.

    python evaluation/graph/scale.py FOLDER [--edges 1000000]

The graph is generated if the folder has none. Whatever is added to it is removed again.
"""

import argparse
import multiprocessing
import random
import statistics
import tempfile
import time
from itertools import accumulate, count, product
from pathlib import Path

import numpy as np

from structsense.documents.document import Document, Span
from structsense.graph.adding import add
from structsense.graph.draft import Draft, Fact, Thing
from structsense.graph.model import Entity, Mention, Node, Passage, Source, SourceText, Statement
from structsense.graph.nodes import node_of
from structsense.graph.opening import open_graph
from structsense.graph.removal import remove

FACTS_A_PASSAGE = 10
NAMES_A_PASSAGE = 8
TYPES = ["person", "organization", "city", "gene", "disease", "drug", "film", "anatomy"]
RELATIONS = ["treats", "located in", "works with", "causes", "inhibits", "part of", "founded", "studies"]
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


class Corpus:
    """Names and words whose frequencies follow Zipf's law, so that the top name is in a quarter of the texts."""

    def __init__(self, edges: int, seed: int) -> None:
        fixed = random.Random(0)
        words = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
        fixed.shuffle(words)
        self.words, proper = words[:30_000], [word.title() for word in words[30_000:90_000]]
        names = (" ".join(fixed.sample(proper, 2)) for _ in range(edges // 5))
        self.names = list(dict.fromkeys(names))
        self._name_weights = list(accumulate(1 / (rank + 2) for rank in range(len(self.names))))
        self._word_weights = list(accumulate(1 / (rank + 2) for rank in range(len(self.words))))
        self._random = random.Random(seed)

    def passage(self) -> tuple[str, dict[int, Span], list[tuple[int, str, int, Span]]]:
        """Return a text, the first place of each name in it (its subject's first), and its facts."""
        pick = self._random
        subject = pick.randrange(len(self.names))
        others = pick.choices(range(len(self.names)), cum_weights=self._name_weights, k=NAMES_A_PASSAGE)
        cast = list(dict.fromkeys([subject, *others]))
        text, places, facts = "", {}, []
        for number in range(FACTS_A_PASSAGE):
            head, tail = pick.sample(cast, 2) if number else cast[:2]
            relation, start = pick.choice(RELATIONS), len(text)
            filler = " ".join(pick.choices(self.words, cum_weights=self._word_weights, k=4))
            for name, after in ((head, f" {relation} "), (tail, f" in the {filler}. ")):
                places.setdefault(name, Span(len(text), len(text) + len(self.names[name])))
                text += self.names[name] + after
            facts.append((head, relation, tail, Span(start, len(text) - 1)))
        return text.rstrip(), places, facts

    def draft(self, key: str) -> Draft:
        text, places, facts = self.passage()
        things = {n: Thing(self.names[n], TYPES[n % len(TYPES)], [span]) for n, span in places.items()}
        stated = [Fact(things[h], r, things[t], span, text[slice(*span)]) for h, r, t, span in facts]
        document = Document(text, title=self.names[next(iter(places))])
        return Draft(key, "web", document, list(things.values()), stated)


def generate(folder: Path, edges: int) -> None:
    """Write the records straight to the store, with random vectors, since embedding would take half an hour."""
    corpus, vectors, known = Corpus(edges, 1), np.random.default_rng(0), set()
    with open_graph(folder, create=True) as graph, graph.store.writing():
        first_node = graph.store.allocate(len(corpus.names))
        for batch in range(0, edges // FACTS_A_PASSAGE, 1000):
            ids, records = count(graph.store.allocate(1000 * 50)), []
            for number in range(batch, min(batch + 1000, edges // FACTS_A_PASSAGE)):
                text, places, facts = corpus.passage()
                source, passage, subject = next(ids), next(ids), next(iter(places))
                title, vector = corpus.names[subject], vectors.integers(-127, 127, 384, np.int8).tobytes()
                records += [
                    Source(
                        source,
                        f"generated/{number}",
                        "document",
                        title,
                        f"{number:064x}",
                        "",
                        first_node + subject,
                    ),
                    SourceText(next(ids), source, text),
                    Passage(passage, source, title, text, 0, len(text), vector=vector),
                ]
                own = {n: next(ids) for n in places}
                for n, span in places.items():
                    name, node, reason = corpus.names[n], first_node + n, "name" if n in known else ""
                    entity = Entity(
                        own[n],
                        source,
                        node,
                        name,
                        TYPES[n % len(TYPES)],
                        passage,
                        reason=reason,
                        is_subject=n == subject,
                    )
                    records += [entity, Mention(next(ids), source, passage, node, name, *span, entity.id)]
                    records += [] if n in known else [node_of(node, [entity])]
                    known.add(n)
                records += [
                    Statement(
                        next(ids),
                        source,
                        passage,
                        first_node + h,
                        r,
                        first_node + t,
                        text[slice(*span)],
                        *span,
                        None,
                        own[h],
                        own[t],
                    )
                    for h, r, t, span in facts
                ]
            order = [Source, SourceText, Passage, Node, Entity, Mention, Statement]
            graph.store.put(sorted(records, key=lambda record: order.index(type(record))))


def time_adding(folder: Path, edges: int, documents: int) -> None:
    """Each document goes into an empty graph and into the large one, with its embedding computed for each."""
    corpus, times = Corpus(edges, 2), {"empty": [], "large": []}
    with tempfile.TemporaryDirectory() as scratch, open_graph(folder) as large:
        for number in range(documents + 1):
            with open_graph(Path(scratch, str(number)), create=True) as empty:
                for name, graph in (("empty", empty), ("large", large)):
                    draft, started = corpus.draft(f"added/{number}"), time.process_time()
                    add(graph, draft)
                    times[name] += [1000 * (time.process_time() - started)] if number else []
        remove(large, large.store.find(Source, "kind", ["web"]))
    for name, taken in times.items():
        print(f"adding to the {name} graph: {spread(taken)} of CPU")


def write(folder: Path, edges: int, documents: int) -> None:
    corpus = Corpus(edges, 3)
    with open_graph(folder) as graph:
        for number in range(documents):
            add(graph, corpus.draft(f"written/{number}"))


def time_reading(folder: Path, edges: int, documents: int) -> None:
    corpus, pick, times, seen = Corpus(edges, 4), random.Random(0), [], set()
    writer = multiprocessing.get_context("spawn").Process(target=write, args=(folder, edges, documents))
    with open_graph(folder) as graph:
        graph.search_meaning("load the model and the index", 1)
        writer.start()
        while writer.is_alive():
            name, started = pick.choice(corpus.names[:1000]), time.perf_counter()
            with graph.store.reading():
                hits = graph.search_words(name, 10) + graph.search_meaning(name, 10)
                mentions = graph.mentions_in([hit.passage for hit in hits[:3]])
                graph.edges_of({mention.node for found in mentions.values() for mention in found}, 20)
                written = graph.store.find(Source, "kind", ["web"])
                stated = {s.source for s in graph.store.find(Statement, "source", [s.id for s in written], 1)}
            assert stated == {source.id for source in written}, "a reader saw half a document"
            times += [1000 * (time.perf_counter() - started)] if written else []
            seen.add(len(written))
        remove(graph, graph.store.find(Source, "kind", ["web"]))
    assert writer.exitcode == 0
    print(f"reading while another process writes: {spread(times)}; {len(times)} reads saw {len(seen)} states")


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms, 95th percentile {np.percentile(times, 95):.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--edges", type=int, default=1_000_000)
    parser.add_argument("--documents", type=int, default=60)
    given = parser.parse_args()
    if not given.folder.exists():
        generate(given.folder, given.edges)
    with open_graph(given.folder) as graph:
        hub = graph.nodes_named(name := Corpus(given.edges, 0).names[:1])[name[0]][0]
        sizes = (
            f"{graph.store.count(kind):,} {kind.__name__.lower()}s" for kind in (Statement, Node, Passage)
        )
        print(
            *sizes, f"the largest hub has {graph.degrees([hub.id])[hub.id].statements:,} statements", sep=", "
        )
    time_adding(given.folder, given.edges, given.documents)
    time_reading(given.folder, given.edges, given.documents)


if __name__ == "__main__":
    main()
