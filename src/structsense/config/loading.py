"""Load a config from files, a template's name or dicts, and point at whatever is wrong in it."""

import logging
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from pydantic import BaseModel, ValidationError

from structsense.config.placeholders import mistyped_placeholders
from structsense.config.specs import ConfigSpec
from structsense.errors import ConfigError
from structsense.schemas.from_prose import TASK_TYPES
from structsense.suggestions import nearest, suggest
from structsense.yaml_file import read_yaml

ConfigSource = str | Path | Mapping[str, Any]

STAGE_NAMES = ("extraction_task", "alignment_task", "judge_task", "humanfeedback_task")
_SECTIONS = ("agent_config", "task_config", "embedder_config")
# Older configs have these, and structsense reads none of them.
_UNUSED = ("output_variable", "knowledge_config", "flow", "verbose", "allow_delegation")
# Words in their own right, however like one of our keys they are.
_LOOKALIKES = ("top_k", "rules")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Config:
    spec: ConfigSpec
    raw: Mapping[str, Any]
    folder: Path
    """What the paths in it are relative to."""


def templates() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    folder = next(path for path in (package, package.parents[1]) if (path / "config_template").is_dir())
    paths = sorted((folder / "config_template").glob("*.yaml"))
    return {path.stem.removesuffix("-config"): path for path in paths}


def load_config(agents: ConfigSource, tasks: ConfigSource, embedder: ConfigSource | None) -> Config:
    """Each argument is its own section, or a whole config that has that section."""
    raw: dict[str, Any] = {}
    origins: dict[str, Path | None] = {}
    wholes: dict[Path | None, Mapping[str, Any]] = {}
    for section, source in zip(_SECTIONS, (agents, tasks, embedder or {}), strict=True):
        path = origins[section] = None if isinstance(source, Mapping) else _find(source)
        data = source if isinstance(source, Mapping) else wholes.get(path) or read_yaml(_find(source))
        if any(nearest(str(key), _SECTIONS, 0.85) for key in data):
            wholes[path] = data
            raw = {key: value for key, value in data.items() if key not in _SECTIONS} | raw
            data = data.get(section) or {}
        raw |= {section: data} if data else {}
    try:
        spec = _validated(raw)
    except _Mistake as mistake:
        origin = origins.get(str(mistake.path[0]), origins["agent_config"]) or "The config"
        raise ConfigError(f"{origin}: {'.'.join(map(str, mistake.path))}: {mistake.problem}") from None
    return Config(spec, raw, (origins["task_config"] or Path("config")).parent)


def _find(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if path.is_file():
        return path
    name = str(source).removesuffix(".yaml").removesuffix("-config")
    if name not in templates():
        raise ConfigError(f"The config '{source}' is no file and no template. {suggest(name, templates())}")
    return templates()[name]


class _Mistake(Exception):
    def __init__(self, path: tuple[Any, ...], problem: str) -> None:
        self.path, self.problem = path, problem


def _validated(raw: Mapping[str, Any]) -> ConfigSpec:
    for path, valid in _unknown_keys(raw, ConfigSpec, ()):
        if path[-1] not in _LOOKALIKES and (guess := nearest(str(path[-1]), valid, 0.75)):
            raise _Mistake(path, f"unknown key. Did you mean '{guess}'?")
        logger.warning("The config key %s has no effect.", ".".join(map(str, path)))
    try:
        spec = ConfigSpec.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        is_absent = first["type"] in ("missing", "too_short")
        raise _Mistake(
            first["loc"], "this key is missing or empty. Add it." if is_absent else f"{first['msg']}."
        ) from None
    _check_names(spec)
    return spec


def _unknown_keys(data: Any, kind: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], list[str]]]:
    """Walk the data beside its type, and yield each key that the type lacks, with those that the data lacks."""
    inner = typing.get_args(kind)
    if isinstance(kind, type) and not inner and issubclass(kind, BaseModel) and isinstance(data, Mapping):
        fields = {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
        for key, value in data.items():
            if key in fields:
                yield from _unknown_keys(value, fields[key], (*path, key))
            elif key not in _UNUSED:
                yield (*path, key), [name for name in fields if name not in data]
    elif typing.get_origin(kind) in (dict, list):
        members = (
            data.items() if isinstance(data, Mapping) else enumerate(data if isinstance(data, list) else ())
        )
        for key, value in members:
            yield from _unknown_keys(value, inner[-1], (*path, key))
    else:
        for option in inner:
            yield from _unknown_keys(data, option, path)


def _check_names(spec: ConfigSpec) -> None:
    def refuse(path: tuple[str, ...], name: str, valid: Any) -> NoReturn:
        raise _Mistake(path, f"'{name}' is unknown. {suggest(name, valid)}")

    absent = [name for name in STAGE_NAMES if name not in spec.task_config]
    for position, (key, task) in enumerate(spec.task_config.items()):
        if position and key not in STAGE_NAMES and nearest(key, absent, 0.9):
            refuse(("task_config", key), key, absent)
        if (key == "extraction_task") if position else key in STAGE_NAMES[1:]:
            raise _Mistake(
                ("task_config", key), "stages run in this order, so put the extraction task first."
            )
        if task.agent_id not in spec.agent_config:
            refuse(("task_config", key, "agent_id"), task.agent_id, spec.agent_config)
        if task.task_type and task.task_type not in TASK_TYPES:
            refuse(("task_config", key, "task_type"), task.task_type, TASK_TYPES)
    for section in ("agent_config", "task_config"):
        for key, member in getattr(spec, section).items():
            for field, text in member:
                for name, guess in mistyped_placeholders(text if isinstance(text, str) else ""):
                    raise _Mistake((section, key, field), f"{{{name}}} is unknown. Did you mean {{{guess}}}?")
