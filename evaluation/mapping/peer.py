"""Run one peer, inside its own environment: `peer.py NAME JOB ANSWERS`.

The job holds the concepts as `[curie, iri, label, synonyms]` and lists of terms. The answers hold, for each
list, the five best CURIEs of every term and the CPU seconds of the fastest of three mapping calls.
"""

import json
import sys
import time
from pathlib import Path


def text2term(concepts):
    from text2term import OntologyTerm
    from text2term.tfidf_mapper import TFIDFMapper

    terms = {iri: OntologyTerm(iri, {label}, synonyms=set(names)) for _, iri, label, names in concepts}
    curies = {iri: curie for curie, iri, _, _ in concepts}
    mapper = TFIDFMapper(terms)

    def answer(texts):
        table = mapper.map(texts, [str(place) for place in range(len(texts))], max_mappings=5, min_score=0.0)
        ranked = [[] for _ in texts]
        table = table.sort_values("Mapping Score", ascending=False, kind="stable")
        for place, iri in zip(table["Source Term ID"], table["Mapped Term IRI"], strict=True):
            ranked[int(place)].append(curies[iri])
        return ranked

    return answer


def gilda(concepts):
    from gilda import Grounder, Term
    from gilda.process import normalize

    grounder = Grounder(
        [
            Term(normalize(name), name, "X", curie, label, "name" if name == label else "synonym", "X")
            for curie, _, label, names in concepts
            for name in dict.fromkeys([label, *names])
            if name.strip()
        ]
    )
    return lambda texts: [[match.term.id for match in grounder.ground(text)[:5]] for text in texts]


def main():
    name, job_file, answers_file = sys.argv[1:]
    job = json.loads(Path(job_file).read_bytes())
    answer = {"text2term": text2term, "gilda": gilda}[name](job["concepts"])
    answers = {}
    for group, texts in job["terms"].items():
        seconds = []
        for _ in range(3):
            start = time.process_time()
            ranked = answer(texts)
            seconds.append(time.process_time() - start)
        answers[group] = {"ranked": ranked, "seconds": min(seconds)}
    Path(answers_file).write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
