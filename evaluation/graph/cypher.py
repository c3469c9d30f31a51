"""The time to prepare a graph for Cypher, to query it and to export it.

    python evaluation/graph/cypher.py FOLDER [--exports]

`scale.py` generates the graph. Its Cypher view is deleted first.
"""

import argparse
import os
import resource
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

from structsense.graph.cypher.query import Limits, run_cypher
from structsense.graph.cypher.view import current_view
from structsense.graph.export.formats import FORMATS, export_graph
from structsense.graph.model import Statement
from structsense.graph.opening import open_graph

QUERIES = {
    "an entity's facts": "MATCH (:Entity {name: $name})-[f:FACT]-(b) RETURN f.relation, b.name, f.quote",
    "two steps": "MATCH (:Entity {name: $name})-[:FACT]->()-[:FACT]->(b) RETURN DISTINCT b.name",
    "all facts by relation": "MATCH ()-[f:FACT]->() RETURN f.relation, count(*) AS n ORDER BY n DESC",
    "a word in any quote": "MATCH (a)-[f:FACT]->() WHERE f.quote CONTAINS $name RETURN a.name",
}


@contextmanager
def timed(name):
    wall, before = time.perf_counter(), sum(os.times()[:4])
    yield
    cpu, peak = sum(os.times()[:4]) - before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{name}: {time.perf_counter() - wall:.2f} s, {cpu:.2f} CPU s, peak so far {peak:,} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--exports", action="store_true")
    arguments = parser.parse_args()
    shutil.rmtree(arguments.folder / "cypher", ignore_errors=True)
    with open_graph(arguments.folder) as graph:
        head = next(graph.store.scan(Statement)).head
        name = graph.nodes([head])[head].name
        for format in FORMATS if arguments.exports else ():
            with timed(format):
                export_graph(graph, os.devnull, format)
        with timed(f"the view of {graph.store.count(Statement):,} facts"):
            view = current_view(graph.store)
        print(f"its size: {view.stat().st_size >> 20:,} MB")
        for title, query in QUERIES.items():
            with timed(title):
                print(len(run_cypher(graph, query, {"name": name}, Limits(seconds=120)).rows), end=" rows, ")


if __name__ == "__main__":
    main()
