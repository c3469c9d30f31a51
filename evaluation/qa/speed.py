"""The time of one retrieval on a large graph, for questions made from the graph's own facts.

python evaluation/qa/speed.py GRAPH [--questions 300]
"""

import argparse
import random
import time

import numpy as np

from structsense.graph.graph import Graph
from structsense.graph.model import Passage, Statement
from structsense.graph.opening import open_graph
from structsense.qa.retrieval import retrieve
from structsense.qa.settings import QASettings


def questions_for(graph: Graph, count: int) -> list[str]:
    """Facts are drawn evenly, so a hub is named as often as it has facts."""
    chance, questions = random.Random(0), []
    ids = [passage.id for passage in graph.store.scan(Passage)]
    for passage in graph.passages(chance.sample(ids, min(count, len(ids)))).values():
        if statements := graph.store.find(Statement, "passage", [passage.id]):
            one, other = chance.choices(statements, k=2)
            nodes = graph.nodes([one.head, other.tail])
            words = " ".join(chance.choices(passage.text.split(), k=5))
            questions.append(
                f"What is it that {nodes[one.head].name} {one.relation}, and {other.relation} "
                f"{nodes[other.tail].name} with {words}?"
            )
    return questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph")
    parser.add_argument("--questions", type=int, default=300)
    arguments = parser.parse_args()
    with open_graph(arguments.graph) as graph:
        print(f"{graph.store.count(Statement):,} statements, {graph.store.count(Passage):,} passages")
        questions, times = questions_for(graph, arguments.questions + 1), []
        for question in questions:
            wall, cpu = time.perf_counter(), time.process_time()
            retrieve(graph, question, QASettings())
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(f"first question, which loads the embedding model: {times[0][0]:.2f} s")
    for name, column in zip(("wall", "CPU"), 1000 * np.array(times[1:]).T, strict=True):
        median, high = np.percentile(column, [50, 95])
        print(f"{name}, {len(column)} questions: median {median:.0f} ms, 95th percentile {high:.0f} ms")


if __name__ == "__main__":
    main()
