"""The page around the text and the cards. Its policy allows its own style and script, and nothing else."""

import base64
import hashlib
from pathlib import Path
from urllib.parse import quote

from structsense.export.contents import Contents, as_text
from structsense.export.formats import Rendered
from structsense.export.report.cards import COLOURS, Cards, pairs, web_link
from structsense.export.report.markup import Html, join, tag
from structsense.export.report.text import marked_text

CARDS_IN_BLOCK = 50

_FORBIDDEN = "default-src 'none'; base-uri 'none'; form-action 'none'"


def render_html(contents: Contents) -> Rendered:
    result, document, cards = contents.result, contents.document, Cards()
    entities = [cards.mention(entity) for entity in result.entities]
    terms = [cards.mention(term) for term in contents.terms]
    found = {
        "Records": [cards.record(entry) for entry in contents.entries],
        "Entities": entities,
        "Key terms": terms,
    }
    panels = {name: members for name, members in found.items() if members} or {"Found": []}
    panels["Rejected"] = [_note(entry.reason, entry.stage, _shown(entry.item)) for entry in result.rejected]
    problems = {"Errors": _errors(contents), "Warnings": [tag("article", text) for text in result.warnings]}
    panels |= {name: members for name, members in problems.items() if members}
    panels["About"] = _about(contents)

    style, script = (
        Html(Path(__file__).with_name(name).read_text("utf-8")) for name in ("page.css", "page.js")
    )
    policy = f"{_FORBIDDEN}; style-src {_hash(style)}; script-src {_hash(script)}"
    title = document.title or document.name or "StructSense report"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", http_equiv="x-dns-prefetch-control", content="off"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    text = tag(
        "div",
        marked_text(result, cards.highlights),
        id="text",
        tabindex=0,
        role="region",
        aria_label="Document",
        lang="",
    )
    side = tag("aside", _filters(cards) if cards.groups else None, *_tabs(panels))
    body = tag("body", _header(contents, title), tag("main", text, side), tag("script", script))
    return Rendered(f"<!doctype html>\n{tag('html', head, body, lang='en')}\n".encode())


def _header(contents: Contents, title: str) -> Html:
    document = contents.document
    pages = len(document.page_starts)
    facts = [document.name, f"{pages:,} page{'s' * (pages > 1)}" if pages else None]
    doi = (
        join([" · ", web_link(f"doi:{document.doi}", f"https://doi.org/{quote(document.doi)}")])
        if document.doi
        else None
    )
    steps = [
        tag("button", "←", id="previous", aria_label="Previous highlight", title="Previous highlight (p)"),
        tag("button", "→", id="next", aria_label="Next highlight", title="Next highlight (n)"),
    ]
    partial = "This result is partial. See Errors for what is missing; the passages affected are shaded red."
    return tag(
        "header",
        tag("div", tag("h1", title), tag("p", " · ".join(filter(None, facts)), doi)),
        tag("div", tag("span", id="status", role="status"), *steps, class_="steps"),
        tag("p", partial, class_="partial") if contents.result.errors else None,
    )


def _filters(cards: Cards) -> Html:
    labels = [
        tag(
            "label",
            tag("input", type="checkbox", checked="", value=group),
            name,
            tag("small", f"{cards.counts[group]:,}"),
            class_="label" if is_record else f"label c{group % COLOURS}",
        )
        for (name, is_record), group in cards.groups.items()
    ]
    toggles = [tag("button", name, type="button", id=name.lower()) for name in ("All", "None")]
    scores = tag(
        "div",
        tag("label", "Score ≥", tag("input", type="range", id="score", min=0, max=1, step=0.05, value=0)),
        tag("span", "0.00", id="threshold"),
        tag("label", tag("input", type="checkbox", id="unscored", checked=""), "with no score"),
        hidden=None if cards.has_scores else "",
    )
    search = tag(
        "input",
        type="search",
        id="search",
        placeholder="Search the findings",
        aria_label="Search the findings",
    )
    form = tag("form", search, tag("div", *labels, *toggles, id="groups"), scores, autocomplete="off")
    return tag("details", tag("summary", "Filters", tag("small", id="shown")), form, id="filters", open="")


def _tabs(panels: dict[str, list[Html]]) -> list[Html]:
    buttons, sections = [], []
    for number, (name, members) in enumerate(panels.items()):
        count = None if name == "About" else tag("small", f"{len(members):,}")
        buttons.append(
            tag("button", name, count, aria_controls=f"panel{number}", aria_pressed=str(not number).lower())
        )
        blocks = [
            tag("div", *members[at : at + CARDS_IN_BLOCK]) for at in range(0, len(members), CARDS_IN_BLOCK)
        ]
        shown = blocks or [tag("article", "Nothing.")]
        sections.append(
            tag(
                "section",
                *shown,
                id=f"panel{number}",
                aria_label=name,
                tabindex=0,
                hidden="" if number else None,
            )
        )
    return [tag("nav", *buttons), *sections]


def _errors(contents: Contents) -> list[Html]:
    return [
        _note(
            p.error,
            p.stage,
            None if p.start is None else tag("p", f"Characters {p.start} to {p.end}", class_="remark"),
        )
        for p in contents.result.errors
    ]


def _about(contents: Contents) -> list[Html]:
    keys = [
        ("n, p", "next and previous highlight"),
        ("Enter", "from a highlight to its card, and from a link to its quote"),
        ("/", "search"),
    ]
    legend = [
        (tag("mark", "mention", class_="c0"), "an entity or key term, in its label's colour"),
        (tag("mark", "nested", class_="c0 nested"), "several mentions in one place"),
        (tag("mark", "quote", class_="quote"), "evidence for a record's value"),
        (tag("span", "inferred", class_="flag"), "not in the text; the linked passage supports it"),
        (tag("span", "conflict", class_="flag bad"), "another passage gives this value"),
        (tag("span", "grey", class_="skipped"), "a reference list that was not read"),
    ]
    edits = [
        _note(f"Edit: {edit.action}", None, _shown(edit.model_dump(exclude={"action"})))
        for edit in contents.result.edits
        if edit.action != "accept"
    ]
    return [
        _note("Run", None, _shown(contents.about)),
        *([_note("Other output", None, _shown(contents.other))] if contents.other else []),
        *edits,
        _note("Legend", None, pairs(legend)),
        _note("Keys", None, pairs(keys)),
    ]


def _note(title: str, stage: str | None, body: str | None) -> Html:
    return tag(
        "article", tag("header", tag("b", title), tag("span", stage, class_="score") if stage else None), body
    )


def _shown(item: object) -> Html:
    if isinstance(item, dict):
        return pairs((name, as_text(value)) for name, value in item.items() if value not in (None, []))
    return tag("p", as_text(item))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
