"""Extraction quality with the embedded model, beside LangExtract on the same model and sentences."""

import argparse
import asyncio
import sys
from pathlib import Path

import peer
import sets

from structsense.quality.evaluating import compare, evaluate_config
from structsense.quality.tables import with_interval


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_scores(name, tool, evaluation, gains=None):
    for measure, score in evaluation.scores.items():
        lead = with_interval(gains[measure].gain, gains[measure].interval, "+") if gains else ""
        f1 = with_interval(score.f1, score.f1_interval)
        counts = (evaluation.documents, len(evaluation.failures))
        print_row(name, tool, *counts, measure, f"{score.precision:.2f}", f"{score.recall:.2f}", f1, lead)
    for note in evaluation.notes:
        print(f"{name}, {tool}: {note}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds articles/, ner/ and relations/")
    parser.add_argument("--sets", nargs="+", choices=sets.SETS, default=list(sets.SETS))
    parser.add_argument("--model", default="local")
    parser.add_argument("--base_url", help="for a model that is not embedded, which only we are run on")
    parser.add_argument("--size", type=int, help="passages or sentences a set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", type=Path, help="where LangExtract is, or is to be, installed")
    parser.add_argument("--no_peer", action="store_true")
    parser.add_argument(
        "--save", type=Path, help="a folder for the evaluations, which `evaluate` can compare"
    )
    arguments = parser.parse_args()
    has_peer = arguments.model.startswith("local") and not arguments.no_peer
    headings = ["Set", "Tool", "Samples", "Incomplete", "Measure", "Precision", "Recall", "F1", "Our lead"]
    print_row(*headings)
    print_row(*["---"] * len(headings))
    for name in arguments.sets:
        labelled = sets.load(name, arguments.data, arguments.size, arguments.seed)
        model = {"model": arguments.model, "base_url": arguments.base_url}
        runs = {"ours": asyncio.run(evaluate_config(labelled.gold, cases=0, **model, **labelled.settings))}
        print_scores(name, "ours", runs["ours"])
        if has_peer and labelled.train:
            runs["langextract"] = peer.evaluate_langextract(labelled, arguments.model, arguments.peers)
            print_scores(
                name, "LangExtract", runs["langextract"], compare(*reversed(runs.values())).differences
            )
        for tool, evaluation in runs.items() if arguments.save else ():
            arguments.save.mkdir(parents=True, exist_ok=True)
            (arguments.save / f"{name}-{tool}.json").write_text(evaluation.model_dump_json(), "utf-8")


if __name__ == "__main__":
    main()
