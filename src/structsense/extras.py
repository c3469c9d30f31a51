"""Libraries that only some features need."""

import importlib
from types import ModuleType

from structsense.errors import SetupError


def install_hint(extra: str, uv_options: str = "") -> str:
    commands = f'uv sync {uv_options}--extra {extra}  or  pip install ".[{extra}]"'
    return f"the `{extra}` extra. In the project's folder, run: {commands}"


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise SetupError(f"{error}. It comes with {install_hint(extra)}") from None
