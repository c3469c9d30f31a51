"""`evaluate`: score a config or a saved result against gold, compare two, or measure the judge."""

import asyncio
import gc
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from structsense.cli.main import PARTIAL
from structsense.cli.running import (
    COUNT,
    SWITCH,
    check_save_file,
    collection_option,
    learning_options,
    model_options,
    options,
    put_json,
)
from structsense.errors import ConfigError

if TYPE_CHECKING:
    from structsense.facts.format import Part

_scoring_options = options(
    ("--gold", "Labelled data: JSON, CoNLL, PubTator, a reviewed result, or a folder.", {"metavar": "PATH"}),
    ("--sample", "Use only so many gold documents, drawn at random.", {"type": COUNT}),
    ("--seed", "Which sample, and which planted faults.  [default: 0]", {"type": int, "default": 0}),
    ("--label_map", "Count one label as another; with nothing after =, leave it out.", {"metavar": "A=B,C="}),
    ("--gold_labels_only", "Leave out predictions whose label the gold never uses.", SWITCH),
    (
        "--errors",
        "Mistakes of each kind to print. JSON has all.  [default: 5]",
        {"type": click.IntRange(min=0), "default": 5},
    ),
    ("--json", "Print JSON in place of the tables.", SWITCH),
    ("--save_file", "Save the JSON here too.", {"type": click.Path(dir_okay=False, path_type=Path)}),
    ("--judge", "Measure the config's judge on faults planted in the gold.", SWITCH),
    ("--items", "With --judge: right items of each kind to draw.  [default: 100]", {"type": COUNT}),
)
_task_options = options(
    (
        "--config",
        "A YAML file or a template's name. Give two to compare.",
        {"metavar": "FILE|NAME", "multiple": True},
    ),
    ("--instruction", "Say what to extract, in a sentence.", {}),
    ("--schema", "A stored schema or a file.  [default: what the gold has]", {"metavar": "NAME|FILE"}),
    ("--labels", "Allow only these entity labels.", {"metavar": "A,B"}),
    ("--relation_types", "Allow only these relations.", {"metavar": "A,B"}),
    ("--chunk_size", "Characters in a chunk.", {"type": COUNT}),
    ("--include_references", "Read reference lists too.", SWITCH),
    ("--min_judge_score", "Run the judge, and drop items scored lower.", {"type": click.FloatRange(0, 1)}),
    ("--at_once", "Documents to work on at once.  [default: 8]", {"type": COUNT}),
    ("--max_workers", "Calls at once for each document.", {"type": COUNT}),
)


@click.command("evaluate")
@click.argument("saved", nargs=-1, metavar="[RESULT [RESULT]]")
@_scoring_options
@_task_options
@model_options
@learning_options
@collection_option
def command(
    saved: tuple[str, ...],
    gold: str | None,
    sample: int | None,
    seed: int,
    label_map: str | None,
    gold_labels_only: bool,
    errors: int,
    json: bool,
    save_file: Path | None,
    judge: bool,
    items: int | None,
    config: tuple[str, ...],
    at_once: int | None,
    **settings: Any,
) -> None:
    """Score a config or a saved result against gold data.

    RESULT is what `extract` saved, a folder of such files, or a saved evaluation. With none, the config is run
    over the gold's texts. Two runs, from any of these, are compared.
    """
    gc.set_threshold(100_000)  # large gold is a great many lasting objects, which need no scanning
    from structsense.quality import evaluating, tables
    from structsense.quality.labels import parse_label_map

    given = {name: value for name, value in settings.items() if value is not None and value is not False}
    configs: list[str | None] = list(config) or [None] * bool(given or not saved)
    if len(saved) + len(configs) > (1 if judge else 2) or (judge and saved):
        raise ConfigError(
            "--judge measures one config, and takes no result."
            if judge
            else "Give one run to score or two to compare. Put several results of one run in a folder."
        )
    if saved and given and not (config or given.keys() & {"model", "instruction", "schema"}):
        raise ConfigError(
            f"--{next(iter(given))} does nothing to a saved result. To compare it with a new run, add --config."
        )
    if items and not judge:
        raise ConfigError("--items is for --judge. To score fewer documents, use --sample.")
    if gold is None and configs:
        raise ConfigError("Name the labelled data with --gold.")
    if save_file:
        inputs = [gold, *saved, *config, settings["schema"], settings["env_file"]]
        inputs += [str(file) for path in (gold, *saved) if path for file in Path(path).glob("*")]
        check_save_file(save_file := save_file.expanduser(), inputs)
    renaming = parse_label_map(label_map or "")
    documents = evaluating.load_gold(gold, sample, seed) if gold else None
    if judge and documents:
        from structsense.quality.judging import ITEMS, measure_judge

        report = asyncio.run(
            measure_judge(documents, configs[0], items=items or ITEMS, seed=seed, label_map=renaming, **given)
        )
        _finish(report, tables.judge_lines(report), json, save_file, any(t.unscored for t in report.trials))
        return
    scoring: dict[str, Any] = {"label_map": renaming, "gold_labels_only": gold_labels_only}
    runs = [evaluating.evaluate_result(documents, path, **scoring) for path in saved]
    runs += [
        asyncio.run(evaluating.evaluate_config(documents or (), one, at_once=at_once, **scoring, **given))
        for one in configs
    ]
    is_partial = any(run.failures for run in runs)
    if len(runs) == 1:
        _finish(runs[0], tables.evaluation_lines(runs[0], errors), json, save_file, is_partial)
    else:
        comparison = evaluating.compare(*runs)
        _finish(comparison, tables.comparison_lines(comparison), json, save_file, is_partial)


def _finish(
    report: "Part", lines: Iterable[str], as_json: bool, save_file: Path | None, is_partial: bool
) -> None:
    from structsense.export.characters import visible

    if save_file:
        put_json(report.model_dump(), save_file)
    if as_json:
        put_json(report.model_dump(), None)
    else:
        click.echo(visible("\n".join(lines)))
    if is_partial:
        sys.exit(PARTIAL)
