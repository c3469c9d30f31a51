"""Import CrewAI without its telemetry, its version check, or its reading of `.env`."""

import importlib
import os
import sys
import threading
from types import ModuleType

from structsense.storage import data_folder

_QUIET = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "PYTHON_DOTENV_DISABLED": "true",
}
_lock = threading.RLock()


def import_with_crewai(module: str) -> ModuleType:
    """CrewAI reads these variables as it is imported, so they are set for that time only."""
    with _lock:
        if module in sys.modules:
            return sys.modules[module]
        # Left alone, CrewAI makes a data folder named after each working directory.
        quiet = _QUIET | {"CREWAI_STORAGE_DIR": str(data_folder("crewai"))}
        before = {name: os.environ.get(name) for name in quiet}
        os.environ.update(quiet)
        try:
            return importlib.import_module(module)
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value
