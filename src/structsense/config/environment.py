"""Variables: the process environment over a `.env` file. Neither is ever changed."""

import io
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from structsense.errors import ConfigError

Number = TypeVar("Number", int, float)
Default = TypeVar("Default")

_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


class Environment:
    """Typed access to variables. An empty variable counts as unset."""

    def __init__(self, variables: Mapping[str, str | None]) -> None:
        self._variables = {
            name: value.strip() for name, value in variables.items() if value and value.strip()
        }

    @classmethod
    def load(cls, env_file: str | Path | None = None) -> "Environment":
        """Read `env_file`. The default, `.env` in the working directory, need not exist."""
        path = Path(env_file or ".env").expanduser()
        if path != Path(".env") and not path.is_file():
            raise ConfigError(
                f"The env file {path} does not exist. Correct the path, or leave the option out."
            )
        return cls({**(_read(path) if path.is_file() else {}), **os.environ})

    @property
    def home(self) -> Path | None:
        folder = self.text("STRUCTSENSE_HOME")
        return Path(folder) if folder else None

    @property
    def collection(self) -> str | None:
        return self.text("STRUCTSENSE_COLLECTION")

    def text(self, name: str) -> str | None:
        return self._variables.get(name)

    def flag(self, name: str, default: Default) -> bool | Default:
        """Return true or false; `auto` asks for the default."""
        value = self.text(name)
        if value is None or value.lower() == "auto":
            return default
        if value.lower() not in _TRUTH:
            raise ConfigError(f"{name} is '{value}'. Set it to true or false.")
        return _TRUTH[value.lower()]

    def integer(self, name: str, default: Default, minimum: int = 0) -> int | Default:
        return self._numeric(name, int, "a whole number", minimum) if self.text(name) else default

    def number(self, name: str, default: Default, minimum: float = 0) -> float | Default:
        return self._numeric(name, float, "a number", minimum) if self.text(name) else default

    def _numeric(self, name: str, convert: Callable[[str], Number], kind: str, minimum: Number) -> Number:
        problem = ConfigError(f"{name} is '{self.text(name)}'. Set it to {kind} of at least {minimum}.")
        try:
            value = convert(self._variables[name])
        except ValueError:
            raise problem from None
        if not minimum <= value < math.inf:
            raise problem
        return value


def _read(path: Path) -> dict[str, str | None]:
    # Most runs have no .env file, and these imports would show in a one-second command.
    from dotenv import dotenv_values

    from structsense.documents.decoding import decode

    values = dotenv_values(stream=io.StringIO(decode(path.read_bytes()), newline=None))
    return {name.upper(): value for name, value in values.items()}
