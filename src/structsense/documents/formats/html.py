"""Web pages: the main text, without menus, side bars and footers."""

import re
import warnings
from typing import Any

from lxml import etree  # type: ignore[import-untyped]

from structsense.documents.blocks import Block, Heading, Rows, assemble, one_line
from structsense.documents.document import Document
from structsense.documents.folding import Folded
from structsense.documents.formats.markup import blocks_in, parse_html, text_in
from structsense.documents.formats.text import text_of
from structsense.documents.identifiers import find_doi

_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.IGNORECASE)
_FURNITURE = (
    "//nav | //button | //dialog | //*[@hidden or @aria-hidden='true']"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search' or @role='dialog']"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
    " | //aside[not(ancestor::article)] | //footer[not(ancestor::blockquote or ancestor::figure)]"
    " | //header[not(ancestor::article or ancestor::main or ancestor::section or .//h1[not(a)])]"
    " | //a[starts-with(@href, '#') and (. = '#' or . = '¶' or . = '§' or . = '↩')]"
)
_FURNITURE_NAME = re.compile(
    r"(?:(?:site|page|post|article|main|mw|social)[-_])?"
    r"(?:nav|navbar|navbox|menu|side-?bar|footer|breadcrumbs?|comments|share|sharing|ads?|advert(?:isement)?"
    r"|related(?:[-_]\w+)?|cookies?[-_](?:banner|notice|consent|bar)|newsletter|editsection|sr-only|skip-link)",
    re.IGNORECASE,
)
_TITLE_NAMES = ("citation_title", "dc.title", "og:title")
_DOI_NAMES = ("citation_doi", "dc.identifier", "prism.doi")
_SHORTEST_ARTICLE = 500
"""On a page with less text there is too little to tell main text from the rest by."""


def read(data: bytes) -> Document:
    named = _CHARSET.search(data, 0, 4096)
    root = parse_html(text_of(data, named[1].decode() if named else None))
    meta = {
        (element.get("name") or element.get("property") or "").lower(): one_line(element.get("content", ""))
        for element in reversed(list(root.iter("meta")))
    }
    window_title = one_line(root.findtext("head/title") or "")
    etree.strip_elements(root, "head")
    _remove_furniture(root)
    main = _marked_main(root)
    blocks = list(blocks_in(main)) if main is not None else _main_run(root)
    headings = [
        text_in(heading) for scope in (main, root) if scope is not None for heading in scope.iter("h1")
    ]
    title = next(
        filter(None, (meta.get(_TITLE_NAMES[0]), *headings, *map(meta.get, _TITLE_NAMES), window_title)), None
    )
    if headings and title == headings[0] and all(block.text != title for block in blocks):
        blocks.insert(0, Heading(headings[0]))
    return assemble(blocks, title=title, doi=find_doi(" ".join(meta.get(name, "") for name in _DOI_NAMES)))


def _remove_furniture(root: Any) -> None:
    named = [
        element
        for element in root.xpath("//*[@class or @id][not(ancestor-or-self::pre)]")
        if any(map(_FURNITURE_NAME.fullmatch, [*element.get("class", "").split(), element.get("id", "")]))
    ]
    # A wrapper that is named for the side bar it makes room for holds most of the page.
    most = 0.6 * _length(root)
    for element in [*root.xpath(_FURNITURE), *named]:
        if element.tag in ("nav", "button") or _length(element) < most:
            element.clear(keep_tail=True)


def _length(element: Any) -> int:
    return int(element.xpath("string-length(normalize-space())"))


def _marked_main(root: Any) -> Any:
    """Return the element that the page itself marks as its main text, if there is one."""
    main = next(iter(root.xpath("//main | //*[@role='main']")), None)
    scope = root if main is None else main
    article = max(scope.iter("article"), key=_length, default=None)
    if article is not None and _length(article) > 0.75 * _length(scope):
        return article
    return main if main is not None and _length(main) else None


def _main_run(root: Any) -> list[Block]:
    """Return the blocks from the first to the last that Trafilatura takes for main text.

    It only sets the limits, because its own output drops short paragraphs and flattens tables.
    """
    blocks = [block for block in blocks_in(root) if block.text]
    if _length(root) < _SHORTEST_ARTICLE or not root.xpath("//a[@href] | //div[@class or @id]"):
        return blocks
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SOCKS support")  # it probes for a proxy library on import
        from trafilatura import extract

    html = etree.tostring(root, method="html", encoding="unicode")
    found = extract(html, favor_recall=True, include_comments=False, fast=True) or ""
    openings = {_opening(line) for line in found.splitlines()}
    kept = [index for index, block in enumerate(blocks) if _opening(block.text) in openings]
    if not kept:
        return blocks
    start, end = kept[0], kept[-1] + 1
    while start and isinstance(blocks[start - 1], Heading):
        start -= 1
    while end < len(blocks) and isinstance(blocks[end], Rows):
        end += 1
    return blocks[start:end]


def _opening(text: str) -> str:
    return "".join(filter(str.isalpha, Folded(text.partition("\n")[0][:120]).text))[:30]
