from pathlib import Path

import pytest
from documents.pdf_pages import OTHER_PROSE, PROSE, paragraphs

from structsense.documents.formats import html, jats, markdown
from structsense.errors import SourceError

MENU = "".join(f'<li><a href="/{word}">{word}</a></li>' for word in ("Home", "About", "Contact", "Shop"))
BODY = (
    f"<h1>Memory</h1><p>{PROSE}</p><script>track()</script><p hidden>Unseen</p><h2>Counts</h2><p>Short.</p>"
    "<table><tr><th>Area<th>Cells<tr><td rowspan=2>CA1<td>10<sup>5</sup><tr><td>7</table>"
    f"<ol><li><p>One</p><li>T<b>w</b>o</ol><p>{OTHER_PROSE}</p>"
)
READ = [
    "Memory",
    PROSE,
    "Counts",
    "Short.",
    "Area | Cells\nCA1 | 10⁵\nCA1 | 7",
    "1. One",
    "2. Two",
    OTHER_PROSE,
]


@pytest.mark.parametrize(
    "page",
    [
        f"<nav>{MENU}</nav><main><article>{BODY}</article><aside>Buy now</aside></main><footer>Legal</footer>",
        f'<div id="a"><ul>{MENU}</ul></div><div class="b">{BODY}</div><div><a href="/l">Legal</a></div>',
        BODY,
    ],
    ids=["marked", "unmarked", "bare"],
)
def test_a_page_gives_its_main_text(page):
    head = '<head><title>Site</title><meta name="citation_doi" content="10.1000/own"></head>'
    document = html.read(f"<html>{head}<body>{page}</body></html>".encode())
    assert paragraphs(document) == READ
    assert (document.title, document.doi) == ("Memory", "10.1000/own")


def test_a_page_is_read_in_the_encoding_it_names():
    text = "海馬は大脳辺縁系の一部であり、記憶に関わる。"
    assert html.read(f'<meta charset="Shift_JIS"><p>{text}'.encode("shift_jis")).text == f"{text}\n"


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (html, "<div>" * 5000 + "x"),
        (markdown, "> " * 500 + "x"),
        (jats, f"<article>{'<sec>' * 220}{'</sec>' * 220}</article>"),
    ],
    ids=["html", "markdown", "jats"],
)
def test_deep_nesting_is_refused(reader, text):
    with pytest.raises(SourceError, match="nested"):
        reader.read(text.encode())


def test_markdown_reads_as_rendered():
    text = (
        "---\ntitle: Cells\n---\n# Results\n\nThe *Bdnf*\n[gene](http://example.org) and <NeuN> cells.[^1]\n\n"
        "| a | b |\n|---|---|\n| 1 | 2 |\n\n![A neuron](n.png)\n\n[^1]: Mice.\n"
    )
    document = markdown.read(text.encode())
    expected = ["Results", "The Bdnf gene and <NeuN> cells.[^1]", "a | b\n1 | 2", "A neuron", "[^1]: Mice."]
    assert paragraphs(document) == ["title: Cells", *expected]
    assert (document.title, document.sections[0].title) == ("Cells", "Results")


ARTICLE = """<?xml version="1.0"?><!DOCTYPE article SYSTEM "absent.dtd" [{}]><article><front><article-meta>
<article-id pub-id-type="doi">10.1000/own</article-id>
<title-group><article-title>On <italic>Bdnf</italic></article-title></title-group>
<abstract><p>A&beta; at 10<sup>3</sup> &own;.</p></abstract></article-meta></front>
<body><sec><label>1.</label><title>Results</title><p>Cells <fig><label>Figure 1</label><caption><p>A cell.</p>
</caption></fig>fire.</p><table-wrap><table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>
</table-wrap></sec></body><back><ref-list><ref><element-citation><name><surname>Marr</surname>
<given-names>D</given-names></name><year>1971</year></element-citation></ref></ref-list>
<fn-group><fn><p>A note.</p></fn></fn-group></back></article>"""


def test_jats_is_read_without_expanding_its_entities():
    Path("private.txt").write_text("private")
    document = jats.read(ARTICLE.format('<!ENTITY own SYSTEM "private.txt">').encode())
    assert paragraphs(document) == [
        *("On Bdnf", "Abstract", "Aβ at 10³ &own;.", "1. Results", "Cells fire.", "Figure 1. A cell."),
        *("a | b\n1 | 2", "References", "Marr D, 1971", "A note."),
    ]
    [references] = [section for section in document.sections if section.is_references]
    assert document.text[references.start : references.end].split() == ["References", "Marr", "D,", "1971"]
    assert (document.title, document.doi) == ("On Bdnf", "10.1000/own")


@pytest.mark.parametrize(("data", "cause"), [(b"<article><p>", "damaged"), (b"<feed/>", "not a JATS")])
def test_other_xml_is_refused(data, cause):
    with pytest.raises(SourceError, match=cause):
        jats.read(data)
