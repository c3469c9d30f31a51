"""Libraries that only some features need."""

import importlib
from types import ModuleType

from structsense.errors import SetupError


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise SetupError(
            f"This needs the `{extra}` extra ({error}). In the project's folder, run: "
            f'uv sync --extra {extra}  or  pip install ".[{extra}]"'
        ) from None
