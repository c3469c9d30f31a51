"""Reading a scanned page with RapidOCR, whose models come in its wheel."""

import importlib.util
import os
import threading
from functools import cache
from statistics import median
from typing import Any

from structsense.documents.pdf.geometry import Box, Line, Page
from structsense.extras import install_hint
from structsense.quiet import quiet_onnxruntime, variables

INSTALL_HINT = f"To read scans, install {install_hint('ocr')}"
LONGEST_SIDE = 2000
"""Pixels. The model reduces a larger picture to this."""

_LOCK = threading.Lock()
_TYPE_SIZE = 0.85
"""The share of a detected box's height that the type takes."""


def is_installed() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


@cache
def _engine() -> Any:
    # OpenCV extends the library path when it is imported.
    with quiet_onnxruntime(), variables(LD_LIBRARY_PATH=os.environ.get("LD_LIBRARY_PATH")):
        importlib.import_module("onnxruntime")  # RapidOCR itself would import it only on first use
        return importlib.import_module("rapidocr").RapidOCR(params={"Global.log_level": "error"})


def recognise(picture: Any, scale: float, number: int) -> Page:
    """Return the page that a picture, at `scale` pixels to the point, shows."""
    with _LOCK:
        found = _engine()(picture)
    lines = []
    for corners, text in zip(found.boxes if found.txts else (), found.txts or (), strict=True):
        (left, top), (right, bottom) = (
            (corners.min(axis=0) / scale).tolist(),
            (corners.max(axis=0) / scale).tolist(),
        )
        height = float(corners[3][1] - corners[0][1]) / scale
        if text.strip():
            lines.append(Line(left, top, right, bottom, text.strip(), max(_TYPE_SIZE * height, 1.0)))
    _even_out(lines)
    return Page(number, Box(0, 0, picture.shape[1] / scale, picture.shape[0] / scale), lines)


def _even_out(lines: list[Line]) -> None:
    """Give lines of nearly the same height one size: a box's height varies with the letters in it."""
    usual = round(median(line.size for line in lines)) if lines else 0
    above: Line | None = None
    for line in lines:
        middle = (line.top + line.bottom) / 2
        is_under = above and abs(line.left - above.left) < above.size and middle - above.bottom < above.size
        size = above.size if above and is_under else usual
        line.size = next((near for near in (usual, size) if 0.7 < line.size / near < 1.35), round(line.size))
        line.top, line.bottom = middle - line.size / 2, middle + line.size / 2
        above = line
