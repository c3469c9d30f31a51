"""Choose a format, and put its output where it was asked for."""

import codecs
import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from structsense.errors import ConfigError
from structsense.storage import atomic_path
from structsense.suggestions import suggest

if TYPE_CHECKING:
    from structsense.export.contents import Contents

FORMATS = {
    "csv": ("delimited", (".csv",)),
    "tsv": ("delimited", (".tsv",)),
    "xlsx": ("xlsx", (".xlsx",)),
    "jsonl": ("json_lines", (".jsonl", ".ndjson")),
    "jsonld": ("linked_data", (".jsonld",)),
    "turtle": ("linked_data", (".ttl",)),
    "sssom": ("mappings", (".sssom.tsv", ".sssom")),
    "reproschema": ("reproschema", ()),
    "html": ("report", (".html", ".htm")),
}
"""Each format's module, which has `render_<format>` and is imported only when needed, and its suffixes."""
NOT_TEXT = ("xlsx", "reproschema")


@dataclass(frozen=True)
class Rendered:
    data: bytes
    notes: list[str] = field(default_factory=list)
    """What the format could not hold as it was."""


def export_result(
    result_or_path: Mapping[str, Any] | str | Path,
    target: str | Path,
    format: str | None = None,
    *,
    table: str | None = None,
) -> list[str]:
    """Write a result to `target`, in the format that its suffix names unless `format` does.

    `table` picks one table for CSV or TSV. Returns notes: that the result is partial, and what the format left
    out or changed.
    """
    from structsense.export.contents import load_contents

    path = Path(target).expanduser()
    chosen = choose_format(format, path, table)
    return save(load_contents(result_or_path), path, chosen, table)


def choose_format(format: str | None, target: Path | None, table: str | None) -> str:
    names = ", ".join(FORMATS)
    if format:
        chosen = format.lower().replace("-", "")
        chosen = next((name for name, (_, ends) in FORMATS.items() if f".{chosen}" in ends), chosen)
        if chosen not in FORMATS:
            raise ConfigError(f"'{format}' is no export format. {suggest(chosen, FORMATS)}")
    elif target:
        name = target.name.lower()
        fits = [(len(end), key) for key, (_, ends) in FORMATS.items() for end in ends if name.endswith(end)]
        if not fits:
            raise ConfigError(f"The name {target} does not tell the format. Give --format: {names}.")
        chosen = max(fits)[1]
    else:
        raise ConfigError(f"Give a file with --output, or a --format: {names}.")
    if table is not None and chosen not in ("csv", "tsv"):
        raise ConfigError("--table applies to csv and tsv only. Remove it.")
    if target is None and chosen in NOT_TEXT:
        raise ConfigError(f"{chosen} cannot go to standard output. Give a path with --output.")
    return chosen


def render(contents: "Contents", format: str, table: str | None) -> Rendered:
    module = importlib.import_module(f"structsense.export.{FORMATS[format][0]}")
    options = {} if table is None else {"table": table}
    rendered: Rendered = getattr(module, f"render_{format}")(contents, **options)
    return Rendered(rendered.data, contents.notes + rendered.notes)


def save(contents: "Contents", target: Path, format: str, table: str | None) -> list[str]:
    if contents.path and target.exists() and target.samefile(contents.path):
        raise ConfigError(f"The export would overwrite its input {target}. Choose another name.")
    if format == "reproschema":
        from structsense.export.reproschema import write_reproschema

        return contents.notes + write_reproschema(contents, target.resolve())
    if target.is_dir():
        raise ConfigError(f"{target} is a folder. Give the name of a file.")
    rendered = render(contents, format, table)
    if target.exists() and not target.is_file():
        target.write_bytes(rendered.data)  # a pipe or a device is written to, not replaced
    else:
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(target) as draft:
            # Without the mark, Excel reads a CSV file in the machine's legacy encoding.
            draft.write_bytes(codecs.BOM_UTF8 + rendered.data if format == "csv" else rendered.data)
    return rendered.notes
