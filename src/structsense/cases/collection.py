"""A collection keeps one project's cases, decisions and graph apart from every other's."""

import hashlib
import os
import re
from pathlib import Path

from structsense.errors import ConfigError


def collection_name(given: str | None) -> str:
    """Return a name that is safe as a file's. The default tells apart two working folders of one name."""
    if given is None:
        folder = Path.cwd().resolve()
        stem = re.sub(r"[\W_]+", "-", folder.name.lower(), flags=re.ASCII).strip("-")[:40] or "project"
        return f"{stem}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]}"
    if not re.fullmatch(r"\w[\w-]{0,59}", given):
        raise ConfigError(f"'{given}' cannot name a collection. Use up to 60 letters, digits, '_' and '-'.")
    return given.lower()
