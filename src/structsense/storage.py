"""The user's data folder, and writes that are whole or absent."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path


def home_folder(home: Path | None = None) -> Path:
    return (
        (home or Path(os.environ.get("STRUCTSENSE_HOME") or user_data_path("structsense")))
        .expanduser()
        .absolute()
    )


def data_folder(name: str, home: Path | None = None) -> Path:
    """Return a subfolder of the data folder, created private to the user."""
    folder = home_folder(home) / name
    for path in (folder.parent, folder):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to write to; it replaces `target` only if the block ends without an error."""
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.is_file():
            shutil.copymode(target, draft)  # a private file stays private
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_json(target: Path, value: object) -> None:
    """Write ASCII, which every program's default encoding reads."""
    with atomic_path(target) as draft:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="ascii")
