"""Write a folder whole or not at all, and replace one only if every file in it is ours and unchanged."""

import hashlib
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from structsense.errors import ConfigError

MANIFEST = ".structsense.sha256"
_FIRST_LINE = "# StructSense export manifest, version 1"


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    if folder.exists():
        _check_replaceable(folder)
    draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.part")
    manifest = "\n".join([_FIRST_LINE, *(_line(name, data) for name, data in files.items()), ""])
    try:
        for name, data in {**files, MANIFEST: manifest.encode()}.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        if folder.exists():
            shutil.copymode(folder, draft)
            earlier = folder.rename(draft.with_suffix(".old"))
            draft.rename(folder)
            shutil.rmtree(earlier)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _check_replaceable(folder: Path) -> None:
    advice = "Nothing was written. Give a new or empty folder."
    if not folder.is_dir():
        raise ConfigError(f"{folder} is a file. {advice}")
    if Path.cwd().is_relative_to(folder):
        raise ConfigError(f"{folder} is or holds the working directory. {advice}")
    manifest = folder / MANIFEST
    lines = set(manifest.read_text("utf-8", "replace").splitlines()) if manifest.is_file() else set()
    names = {line.partition("  ")[2] for line in lines}
    subfolders = {parent for name in names for parent in Path(name).parents}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path == manifest:
            is_ours = _FIRST_LINE in lines
        elif path.is_dir():
            is_ours = name in subfolders
        else:
            is_ours = (
                name.as_posix() in names
                and path.is_file()
                and _line(name.as_posix(), path.read_bytes()) in lines
            )
        if path.is_symlink() or not is_ours:
            raise ConfigError(f"{path} was not written by an export, or was changed since. {advice}")


def _line(name: str, data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()}  {name}"
