"""What is known of each judge model: how well its scores told right items from planted wrong ones."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from structsense.config.stages import Stage
from structsense.errors import ConfigError
from structsense.facts.format import Part
from structsense.llm.endpoints import Endpoint
from structsense.storage import data_folder, write_json

ItemKind = Literal["entities", "records"]
Method = Literal["written scores", "probabilities"]

LEAST_AUROC = 0.65
"""Below this, an order by score is too near a random one to be worth a reviewer's trust."""
WORTHWHILE_GAIN = 0.05
"""Probabilities take a call an item, where written scores take one a batch."""


class Separation(Part):
    auroc: float
    interval: tuple[float, float] | None
    items: int
    """Right items. Each was set against its wrong copies."""

    @property
    def is_informative(self) -> bool | None:
        """None if there were too few items to tell."""
        if self.interval is None:
            return None
        if self.auroc >= LEAST_AUROC:
            return True if self.interval[0] > 0.5 else None
        return False


Figures = dict[ItemKind, dict[Method, Separation]]


class _Stored(Part):
    format_version: Literal[1] = 1
    model: str
    figures: Figures


def _embedded(entities: Separation, records: Separation) -> Figures:
    return {"entities": {"probabilities": entities}, "records": {"probabilities": records}}


# From evaluation/extraction/judge.py. Run it again after any change to the questions in embedded_judge.py.
_SHIPPED = {
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": _embedded(
        Separation(auroc=0.77, interval=(0.74, 0.80), items=150),
        Separation(auroc=0.60, interval=(0.57, 0.64), items=50),
    ),
    "HuggingFaceTB/SmolLM2-360M-Instruct": _embedded(
        Separation(auroc=0.64, interval=(0.61, 0.67), items=150),
        Separation(auroc=0.51, interval=(0.47, 0.55), items=50),
    ),
}


def methods_of(stage: Stage) -> list[Method]:
    """Return the ways in which this judge can be asked, the default first."""
    if not stage.is_direct:
        return ["written scores"]
    return ["probabilities"] if stage.endpoint.provider == "local" else ["written scores", "probabilities"]


def best_method(stage: Stage, known: Mapping[Method, Separation]) -> Method:
    default, *others = methods_of(stage)
    for method in others:
        if default in known and method in known and known[method].is_informative:
            is_better = known[method].auroc >= known[default].auroc + WORTHWHILE_GAIN
            if is_better or not known[default].is_informative:
                return method
    return default


def known_figures(endpoint: Endpoint, home: Path | None) -> Figures:
    """The user's own measurement beats the one that we ship."""
    return _SHIPPED.get(_identity(endpoint), {}) | _stored(endpoint, home)


def keep_figures(endpoint: Endpoint, home: Path | None, figures: Figures) -> None:
    stored = _Stored(model=_identity(endpoint), figures=_stored(endpoint, home) | figures)
    write_json(figures_path(endpoint, home), stored.model_dump())


def figures_path(endpoint: Endpoint, home: Path | None) -> Path:
    name = hashlib.sha256(_identity(endpoint).encode()).hexdigest()[:16]
    return data_folder("judges", home) / f"{name}.json"


def _stored(endpoint: Endpoint, home: Path | None) -> Figures:
    path = figures_path(endpoint, home)
    try:
        return _Stored.model_validate_json(path.read_bytes()).figures
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise ConfigError(
            f"{path} is damaged, or was written by a newer release. Delete it, and measure the judge again "
            "with `structsense-cli evaluate --judge`."
        ) from None


def _identity(endpoint: Endpoint) -> str:
    if endpoint.provider != "local":
        return endpoint.name
    from structsense.llm.embedded.store import resolve

    return resolve(endpoint.model).name
