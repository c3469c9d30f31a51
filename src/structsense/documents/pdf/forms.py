"""A form's fields as lines of text, each where its field is drawn."""

import ctypes
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from structsense.documents.blocks import one_line
from structsense.documents.pdf.geometry import Box, Line, upright

_SIZE = 10.0
_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)


def field_lines(form: Any, page: Any, turn: int, printed: list[Line]) -> Iterator[Line]:
    """Yield "[☒ Smoker: Yes]" for a box, "[Name: Ada]" for text, and "[Eye: left (options: left, right)]"."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        widget, rect = pdfium.FPDFPage_GetAnnot(page.raw, index), pdfium.FS_RECTF()
        is_shown = not pdfium.FPDFAnnot_GetFlags(widget) & pdfium.FPDF_ANNOT_FLAG_HIDDEN
        text = _describe(form, widget) if is_shown and pdfium.FPDFAnnot_GetRect(widget, rect) else ""
        pdfium.FPDFPage_CloseAnnot(widget)
        if text:
            yield _placed(
                f"[{text}]", Box(*upright(rect.left, rect.bottom, rect.right, rect.top, turn)), printed
            )


def _describe(form: Any, widget: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind < 0 or kind == pdfium.FPDF_FORMFIELD_PUSHBUTTON:
        return ""

    def ask(function: Any, *more: int) -> str:
        return _string(partial(function, form, widget, *more))

    label = ask(pdfium.FPDFAnnot_GetFormFieldAlternateName) or ask(pdfium.FPDFAnnot_GetFormFieldName)
    label = label.rstrip(":")
    if kind in _TICKED:
        mark = "☒" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
        # A check box's own value is nearly always "Yes", which beside an empty box would read as the answer.
        value = ask(pdfium.FPDFAnnot_GetFormFieldExportValue)
        is_plain = kind == pdfium.FPDF_FORMFIELD_CHECKBOX and value in ("", "Yes", "On")
        return f"{mark} {label}" if is_plain else f"{mark} {label}: {value}"
    options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
    names = [ask(pdfium.FPDFAnnot_GetOptionLabel, option) for option in options]
    chosen = [names[option] for option in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, option)]
    value = ", ".join(filter(None, chosen)) or ask(pdfium.FPDFAnnot_GetFormFieldValue) or "____"
    return f"{label}: {value}" + (f" (options: {', '.join(filter(None, names))})" if names else "")


def _string(get: Callable[[Any, int], int]) -> str:
    size = get(None, 0)
    buffer = (pdfium.FPDF_WCHAR * (size // 2))()
    get(buffer, size)
    return one_line(ctypes.string_at(buffer, size)[:-2].decode("utf-16-le", "replace"))


def _placed(text: str, box: Box, printed: list[Line]) -> Line:
    """Set a field on the baseline of the label printed beside it."""
    beside = [line for line in printed if box.top - 2 <= (line.top + line.bottom) / 2 <= box.bottom + 2]
    if not beside:
        return Line(box.left, box.top, box.right, box.top + _SIZE, text, _SIZE)
    label = min(beside, key=lambda line: min(abs(box.left - line.right), abs(line.left - box.right)))
    return Line(box.left, label.top, box.right, label.bottom, text, label.size, label.font)
