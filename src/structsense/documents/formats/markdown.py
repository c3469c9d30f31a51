"""Markdown, as its text reads when rendered."""

import re

from lxml.html.defs import tags  # type: ignore[import-untyped]
from markdown_it import MarkdownIt

from structsense.documents.blocks import Paragraph, assemble
from structsense.documents.document import Document
from structsense.documents.formats.markup import blocks_in, parse_html, text_in
from structsense.documents.formats.text import text_of
from structsense.documents.identifiers import own_doi
from structsense.documents.limits import MAX_NESTING, too_deep

_FRONT_MATTER = re.compile(r"---[ \t]*\n([\w-]+:.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*[\"']?(.*[^\s\"'])", re.MULTILINE)
_TAG = re.compile(r"</?([\w-]+)")
_FIRST_BLOCKS = 12


def read(data: bytes) -> Document:
    text = text_of(data)
    front = _FRONT_MATTER.match(text)
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table")
    parser.disable("reference")  # it would take a footnote, "[^1]: Text", for a link's address and drop it
    tokens = parser.parse(text[front.end() :] if front else text)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise too_deep()
    for token in (child for block in tokens for child in block.children or ()):
        if token.type == "html_inline" and (tag := _TAG.match(token.content)) and tag[1].lower() not in tags:
            token.type = "text"  # as in "Cre<ERT2>", which a browser would hide
    root = parse_html(parser.renderer.render(tokens, parser.options, {}))
    for image in root.iter("img"):
        image.text = image.get("alt")  # in Markdown it is the figure's caption
    blocks = [Paragraph(front[1].strip() if front else ""), *blocks_in(root)]
    stated = _TITLE.search(blocks[0].text)
    title = stated[1] if stated else next(map(text_in, root.iter("h1")), None)
    doi = own_doi(line for block in blocks[:_FIRST_BLOCKS] for line in block.text.splitlines())
    return assemble(blocks, title=title, doi=doi)
