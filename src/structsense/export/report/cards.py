"""A card for each mention and record, linked to its places in the text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from structsense.export.contents import Entry, Leaf, Mention, Tree, as_text, text_of
from structsense.export.report.markup import Html, join, tag
from structsense.export.report.text import Highlight
from structsense.facts.format import Aligned, FieldEvidence, Judged, ResultEntity

COLOURS = 10
KEY_TERM = "key term"

_WEB_ADDRESS = re.compile(r"https?://\S+", re.I)


class Cards:
    """Makes cards, and collects what the rest of the page needs to know of them."""

    def __init__(self) -> None:
        self.highlights: list[Highlight] = []
        self.groups: dict[tuple[str, bool], int] = {}
        """A number for each label, and for each key of records."""
        self.counts: Counter[int] = Counter()
        self.has_scores = False
        self._number = 0

    def mention(self, mention: Mention) -> Html:
        label = mention.label if isinstance(mention, ResultEntity) else KEY_TERM
        group = self._begin(label, is_record=False)
        places = [
            self._link(f"p. {o.page}" if o.page else f"#{n}", o.global_start, o.global_end, group % COLOURS)
            for n, o in enumerate(mention.occurrences, 1)
        ]
        extra = []
        if isinstance(mention, ResultEntity):
            extra = [
                (
                    name,
                    join([as_text(value), *(_conflict(as_text(v)) for v in mention.conflicts.get(name, ()))]),
                )
                for name, value in (mention.model_extra or {}).items()
                if value not in (None, mention.entity, mention.label) or name in mention.conflicts
            ]
        head = [tag("b", text_of(mention)), tag("span", label, class_=f"label c{group % COLOURS}")]
        body = [_concept(mention), pairs(extra) if extra else None, tag("p", *places, class_="places")]
        return self._card(mention, group, head, body, colour=group % COLOURS)

    def record(self, entry: Entry) -> Html:
        group = self._begin(entry.key, is_record=True)
        head = [tag("b", f"{entry.key} {entry.number}")]
        return self._card(entry.saved, group, head, [self._tree(entry.fields)], colour=None)

    def _begin(self, name: str, *, is_record: bool) -> int:
        self._number += 1
        group = self.groups.setdefault((name, is_record), len(self.groups))
        self.counts[group] += 1
        return group

    def _card(
        self, item: Judged, group: int, head: Sequence[Html], body: Sequence[Html | None], colour: int | None
    ) -> Html:
        score = item.judgement
        self.has_scores |= score is not None
        shown = "no score" if score is None else f"{score:.2f}"
        style = "score" if score is None else "score low" if score < 0.5 else "score high"
        return tag(
            "article",
            tag(
                "header",
                *head,
                tag("span", "reviewed", class_="flag") if item.reviewed else None,
                tag("span", shown, class_=style) if "judge_score" in item.model_fields_set else None,
            ),
            *body,
            tag("p", item.remarks, class_="remark") if item.remarks else None,
            id=f"c{self._number}",
            tabindex=-1,
            data_group=group,
            data_colour=colour,
            data_score=score,
        )

    def _tree(self, tree: Tree) -> Html:
        if isinstance(tree, Leaf):
            value = (
                self._value(tree.evidence)
                if tree.evidence
                else join([as_text(tree.value), _flag("no evidence")])
            )
            return join([value, *(_conflict(self._value(rival)) for rival in tree.conflicts)])
        if isinstance(tree, dict):
            return pairs((name, shown) for name, inner in tree.items() if (shown := self._tree(inner)))
        members = [tag("li", self._tree(inner)) for inner in tree or ()]
        return tag("ul", *members) if members else Html()

    def _value(self, proof: FieldEvidence) -> Html:
        links = [
            self._link(as_text(proof.value) if n == 1 else f"#{n}", quote.start, quote.end, None)
            for n, quote in enumerate(proof.quotes, 1)
        ]
        pages = ", ".join(map(str, sorted({quote.page for quote in proof.quotes if quote.page})))
        return join(
            [
                tag("span", join(links) or as_text(proof.value), class_="value"),
                tag("small", f" p. {pages}") if pages else None,
                _flag("inferred") if proof.inferred else None,
                _concept(proof),
            ]
        )

    def _link(self, text: str, start: int, end: int, colour: int | None) -> Html:
        self.highlights.append(Highlight(start, end, self._number, colour))
        return tag("a", text, href=f"#t{start}", data_end=end)


def pairs(rows: Iterable[tuple[str, str]]) -> Html:
    cells = [cell for name, value in rows for cell in (tag("dt", name), tag("dd", value))]
    return tag("dl", *cells) if cells else Html()


def web_link(text: str, address: str) -> str:
    is_web = _WEB_ADDRESS.fullmatch(address)
    return tag("a", text, href=address, target="_blank", rel="noopener noreferrer") if is_web else text


def _concept(item: Aligned) -> Html | None:
    if item.ontology_id:
        link = web_link(item.curie or item.ontology_id, item.ontology_id)
        others = [
            join([" or ", c.ontology_label, " ", web_link(c.curie, c.ontology_id)]) for c in item.alternatives
        ]
        return tag(
            "p", item.ontology_label, " ", link, tag("small", *others) if others else None, class_="concept"
        )
    if item.concept_mapping_status == "failed":
        return tag("p", "the concept lookup failed", class_="concept failed")
    return tag("p", "no concept fits", class_="concept") if item.concept_mapping_status else None


def _flag(name: str) -> Html:
    return tag("span", name, class_="flag")


def _conflict(value: str) -> Html:
    return tag("div", tag("span", "conflict", class_="flag bad"), value, class_="conflict")
