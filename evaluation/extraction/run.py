"""Extraction quality with a real model: micro precision, recall and F1, and how well the judge ranks."""

import argparse
import asyncio
import time
from pathlib import Path

import numpy as np
import sets

from structsense.app import ModelError, StructSenseFlow

AT_ONCE = 8
RESAMPLES = 2000


async def run_samples(labelled, arguments):
    slots = asyncio.Semaphore(AT_ONCE)
    skipped = ["judge_task"] if arguments.no_judge else []

    async def run(sample):
        flow = StructSenseFlow(
            source_text=sample.text,
            model=arguments.model,
            base_url=arguments.base_url,
            skip_stages=skipped,
            **labelled.settings,
        )
        async with slots:
            try:
                return await flow.information_extraction_task()
            except ModelError:
                return None  # counted, with all its gold missed

    return await asyncio.gather(*map(run, labelled.samples))


def f1(rows):
    right = sum(len(predicted.keys() & gold) for predicted, gold in rows)
    precision = right / max(sum(len(predicted) for predicted, _ in rows), 1)
    recall = right / max(sum(len(gold) for _, gold in rows), 1)
    return precision, recall, 2 * precision * recall / max(precision + recall, 1e-9)


def auroc(rows):
    """The chance that the judge scores a right prediction above a wrong one."""
    scored = [(s, fact in gold) for predicted, gold in rows for fact, s in predicted.items() if s is not None]
    right, wrong = (np.array([score for score, kind in scored if kind == wanted]) for wanted in (True, False))
    if not (len(right) and len(wrong)):
        return np.nan
    return float(np.mean(np.sign(right[:, None] - wrong[None, :])) / 2 + 0.5)


def with_interval(measure, rows):
    if np.isnan(measure(rows)):
        return "-"
    draws = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    low, high = np.nanpercentile([measure([rows[index] for index in draw]) for draw in draws], [2.5, 97.5])
    return f"{measure(rows):.2f} ({low:.2f} to {high:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds articles/, ner/ and relations/")
    parser.add_argument("--sets", nargs="+", choices=sets.SETS, default=list(sets.SETS))
    parser.add_argument("--model", default="local")
    parser.add_argument("--base_url")
    parser.add_argument("--size", type=int, default=30, help="passages or sentences a set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no_judge", action="store_true")
    arguments = parser.parse_args()
    print("| Set | Samples | Incomplete | Precision | Recall | F1 | Judge AUROC | Tokens out | Seconds |")
    print("|---|---|---|---|---|---|---|---|---|")
    for name in arguments.sets:
        labelled, started = sets.load(name, arguments.data, arguments.size, arguments.seed), time.monotonic()
        results = asyncio.run(run_samples(labelled, arguments))
        rows = [
            (labelled.predictions(result) if result else {}, sample.gold)
            for result, sample in zip(results, labelled.samples, strict=True)
        ]
        precision, recall, _ = f1(rows)
        cells = [
            name,
            len(rows),
            sum(not result or bool(result["errors"]) for result in results),
            f"{precision:.2f}",
            f"{recall:.2f}",
            with_interval(lambda drawn: f1(drawn)[2], rows),
            "-" if arguments.no_judge else with_interval(auroc, rows),
            sum(result["usage"]["output_tokens"] for result in results if result),
            f"{time.monotonic() - started:.0f}",
        ]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
