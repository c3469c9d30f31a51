"""Time a review's decisions on results with 10,000 mentions, and applying 1,000 of them again.

uv run python evaluation/review/decisions.py
"""

import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from structsense.decisions.saved import apply_decisions
from structsense.documents.document import Chunk, Document
from structsense.facts.grounding import combine, ground_reply
from structsense.facts.writing import RunFacts, write_result
from structsense.review.session import Session
from structsense.schemas.repository import SchemaRepository
from structsense.storage import write_json

SENTENCES = 5_000
ROUNDS = 200


def make_result(kind, distinct, opening=""):
    """Two mentions a sentence, and with `relations` one relation between them."""
    generator, schema = random.Random(0), SchemaRepository().load(kind)
    pairs = [
        (f"P{n % (distinct // 2)}a", f"Q{generator.randrange(distinct // 2)}b") for n in range(SENTENCES)
    ]
    lines = [
        f"In trial {n}, {a} was found to bind {b} along the outer edge. " for n, (a, b) in enumerate(pairs)
    ]
    document, start, parts = Document(opening + "".join(lines), "large.txt"), len(opening), []
    for line, (head, tail) in zip(lines, pairs, strict=True):
        entities = [{"entity": name, "label": "PROTEIN"} for name in (head, tail)]
        relation = {
            "head": head,
            "head_type": "PROTEIN",
            "relation": "bind",
            "tail": tail,
            "tail_type": "PROTEIN",
        }
        reply = {kind: entities if kind == "entities" else [relation]}
        parts.append(
            ground_reply(document, Chunk(start, start := start + len(line)), reply, schema, "extract")
        )
    facts = RunFacts("extractor_agent", {}, {}, 0, include_references=False)
    return write_result(combine(document, parts, "extract"), document, schema, facts)


def timed(times, call, *arguments):
    wall, cpu = time.perf_counter(), time.thread_time()
    answer = call(*arguments)
    times.append((time.perf_counter() - wall, time.thread_time() - cpu))
    return answer


def report(name, times):
    walls, cpus = (sorted(1000 * one for one in column) for column in zip(*times, strict=True))
    high = len(walls) * 95 // 100
    print(
        f"  {name:<26} median {statistics.median(walls):7.1f} ms, 95th percentile {walls[high]:7.1f} ms"
        f"  (CPU {statistics.median(cpus):.1f} and {cpus[high]:.1f})"
    )


def measure(path, kind, distinct):
    write_json(path, make_result(kind, distinct))
    print(f"{kind}, {distinct:,} possible names, {path.stat().st_size / 1e6:.0f} MB")
    times = {name: [] for name in ("open", "queue", "accept", "reject", "relabel", "add", "undo", "save")}
    with timed(times["open"], Session, path, path.stem) as session:
        queue = timed(times["queue"], session.queue)
        names = [item for item in queue if item.kind == "entity"]
        others = [item for item in queue if item.kind == "relation"] or names
        for turn in range(ROUNDS):
            timed(times["accept"], session.accept, others[-1 - turn].id)
            timed(times["relabel"], session.relabel, names[turn].id, "GENE")
            start = session.document.text.index("outer edge", names[turn].spans[0].start)
            timed(times["add"], session.add_mention, start, start + 10, f"PLACE_{turn}")
            timed(times["reject"], session.reject, names[turn].id)
            timed(times["undo"], session.undo)
            session.accept(others[-1 - ROUNDS - turn].id)
            session.relabel(names[ROUNDS + turn].id, "GENE")
        timed(times["save"], session.save)
    revised = make_result(kind, distinct, "A new first sentence. ")
    applied = timed(times.setdefault("apply to a revised text", []), apply_decisions, revised, path.stem)
    for name, taken in times.items():
        report(name, taken)
    print(
        f"  {len(applied['review_decisions']):,} decisions applied again, {len(applied['warnings'])} warnings"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STRUCTSENSE_HOME"] = scratch
        for case in (("entities", 1_000), ("entities", 10_000), ("relations", 2_000)):
            measure(Path(scratch, "{}{}.json".format(*case)), *case)
