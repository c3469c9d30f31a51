"""What needs the network: each peer's environment, and our concept index."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OUR_COMMAND = Path(sys.executable).with_name("structsense-cli")

# structsense 0.0.5 imports torch without declaring it.
PACKAGES = {"structsense": ["structsense==0.0.5", "torch"], "langextract": ["langextract[openai]==1.7.1"]}
PYTHON = "3.11"


def install(tool: str, cache: Path) -> None:
    """Make `cache/tool` ready. A second call finds nothing to do."""
    folder = cache / tool
    if tool == "ours":
        environment = os.environ | {"STRUCTSENSE_HOME": str(folder)}
        subprocess.run(
            [OUR_COMMAND, "map", "neurone"], env=environment, stdout=subprocess.DEVNULL, check=True
        )
        return
    if not folder.exists():
        subprocess.run(["uv", "venv", "--quiet", "--no-project", "--python", PYTHON, folder], check=True)
    subprocess.run(
        ["uv", "pip", "install", "--quiet", "--python", folder, *PACKAGES[tool]], cwd=cache, check=True
    )
    if tool == "structsense":
        _add_spacy_model(folder / "lib" / f"python{PYTHON}" / "site-packages")


def _add_spacy_model(site_packages: Path) -> None:
    """PyPI does not carry it, and structsense would try to download it in the middle of a run."""
    if (site_packages / "en_core_web_sm").exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "model"
        package = ["--channel", "conda-forge", "--no-deps", "spacy-model-en_core_web_sm"]
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *package], check=True)
        for part in prefix.glob("en_core_web_sm*"):
            shutil.copytree(part, site_packages / part.name, dirs_exist_ok=True)
