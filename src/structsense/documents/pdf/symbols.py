"""Greek letters and signs that a PDF draws correctly but encodes as something else."""

import io
import re
from functools import cached_property, lru_cache
from typing import Any

UNKNOWN = "\ufffd"
"""Stands for a glyph that cannot be named. Leaving it out would turn "CD4−" into "CD4"."""

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_ADOBE_SYMBOL = {
    **dict(zip(map(ord, _LATIN), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **dict(zip(map(ord, _LATIN.upper()), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(enumerate("′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈", start=162)),
    **dict(enumerate("®©™", start=210)),
    45: "−",
}
_TEX_SYMBOL = dict(enumerate("−·×∗÷⋄±∓⊕⊖⊗⊘⊙○°•≍≡⊆⊇≤≥⪯⪰∼≈⊂⊃≪≫≺≻←→↑↓↔"))
_GREEK_IN_ORDER = "αβγδεζηθικλμνξοπρστυφχψω"

# Typesetters' fonts that carry no Unicode map, so that "5 µm" is extracted as "5 lm" and "Aδ" as "Ad".
_MATHEMATICAL_PI = re.compile(r"AdvPSMP1[0-3]$")
_TEX_SYMBOL_FONT = re.compile(r"AdvP4C4E74$|CMB?SY\d*$")
_SYMBOL_FONT = re.compile(r"AdvPSSym$|Symbol")
_LIGATURES = dict(enumerate(("ff", "fi", "fl", "ffi", "ffl", "st", "st"), start=0xFB00))


@lru_cache(maxsize=256)
def _spellings(font: str) -> dict[int, str]:
    if _MATHEMATICAL_PI.match(font):
        letters, greek = _LATIN[:24] + _LATIN[:24].upper(), _GREEK_IN_ORDER + _GREEK_IN_ORDER.upper()
        return dict(zip(map(ord, letters), greek, strict=True))
    if _TEX_SYMBOL_FONT.match(font):
        return dict(zip(map(ord, "0¼þðÞ"), "′=+()", strict=True))
    if _SYMBOL_FONT.match(font):
        # Word puts Symbol's glyphs in the private use area.
        return {
            0xF000 + code: _ADOBE_SYMBOL.get(code, chr(code)) for code in (*range(32, 127), *_ADOBE_SYMBOL)
        }
    return _LIGATURES


def respell_symbol_font(text: str) -> str:
    """Return what the Symbol font shows for a text, as "μ" for "m"."""
    return text.translate(_ADOBE_SYMBOL).translate(_spellings("Symbol"))


class Symbols:
    """Names the glyphs of one file. `page_index` says whose fonts are meant."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._names: dict[tuple[int, str], dict[int, str]] = {}
        self.page_index = 0

    def respell(self, text: str, font: str) -> str:
        spellings = _spellings(font)
        return text if spellings is _LIGATURES and text.isascii() else text.translate(spellings)

    def unmapped(self, code: int, font: str) -> str:
        """Name a glyph from its name in the font, such as "C0" for place 0 of a known layout."""
        layout = _TEX_SYMBOL if _TEX_SYMBOL_FONT.match(font) else _ADOBE_SYMBOL
        if layout is _ADOBE_SYMBOL and not _SYMBOL_FONT.match(font):
            return UNKNOWN
        if (self.page_index, font) not in self._names:
            self._names[self.page_index, font] = self._glyph_names(font)
        place = re.fullmatch(r"/C(\d+)", self._names[self.page_index, font].get(code, ""))
        return layout.get(int(place[1]), UNKNOWN) if place else UNKNOWN

    @cached_property
    def _reader(self) -> Any:
        from pypdf import PdfReader

        return PdfReader(io.BytesIO(self._data))

    def _glyph_names(self, font: str) -> dict[int, str]:
        from pypdf.errors import DependencyError, PyPdfError

        names, code = {}, 0
        try:
            fonts = self._reader.pages[self.page_index]["/Resources"]["/Font"]
            entry = next(fonts[key] for key in fonts if str(fonts[key].get("/BaseFont")).endswith(font))
            differences = entry["/Encoding"]["/Differences"]
        except (PyPdfError, DependencyError, LookupError, StopIteration, TypeError, ValueError):
            return {}
        for item in differences:
            if isinstance(item, int):
                code = item
            else:
                names[code], code = str(item), code + 1
        return names
