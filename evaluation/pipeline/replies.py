"""A perfect model: it finds the request's passage in the document and answers from the gold mentions."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jsonschema

SCORE = 0.9  # no tool's stand-in for a missing score
REMARK = "Label and mapping fit."
KEY_TERMS = 5
_PROBE = 24  # characters that must agree before a match is followed

Json = dict[str, Any]


class Mention(NamedTuple):
    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Gold:
    text: str
    mentions: list[Mention]

    @classmethod
    def read(cls, folder: Path) -> "Gold":
        spans = json.loads((folder / "science.gold.json").read_bytes())
        return cls((folder / "science.txt").read_text("utf-8"), sorted(Mention(*span) for span in spans))

    def name(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]

    def passage(self, prompt: str) -> tuple[int, int]:
        """Return the longest stretch of the document that the prompt quotes."""
        best, position = (0, 0), 0
        while position <= len(prompt) - _PROBE:
            step = 1
            for match in re.finditer(re.escape(prompt[position : position + _PROBE]), self.text):
                pair = [prompt[position:], self.text[match.start() :]]
                length = len(os.path.commonprefix(pair))  # noqa: RUF071  (these are not paths)
                best = max(best, (length, match.start()))
                step = max(step, length - _PROBE)
            position += step
        length, start = best
        if not length:
            raise LookupError("the prompt quotes no part of the document")
        # The space after a prompt's own words can agree with the document by chance.
        return start + self.text[start].isspace(), start + length

    def within(self, prompt: str) -> tuple[int, list[Mention]]:
        """Return where the prompt's passage starts, and the mentions that lie wholly inside it."""
        start, end = self.passage(prompt)
        return start, [mention for mention in self.mentions if start <= mention.start and mention.end <= end]


def reply(gold: Gold, request: Json) -> tuple[str, str]:
    """Return what kind of question this is, and the answer. Every answer is JSON on one line."""
    prompt = request["messages"][-1]["content"]
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema:
        kind = next(iter(schema["properties"]))
        answer = _BY_FIRST_KEY[kind](gold, prompt)
        jsonschema.validate(answer, schema)
        return kind, _dumps(answer)
    if request.get("max_tokens") == 1:
        return "probe", "ok"
    if "Final Answer" in prompt:
        return "entities", f"Final Answer: {_dumps(_with_offsets(gold, prompt))}"
    asked = json.loads(prompt)
    if "taxonomy" in asked:
        return "task type", _dumps({"task_type": "ner", "confidence": 1.0, "rationale": "It lists entities."})
    judged = [entity | {"judge_score": SCORE, "remarks": REMARK} for entity in asked["entities"]]
    return "scores", _dumps({"entities": judged})


def _dumps(answer: Json) -> str:
    return json.dumps(answer, ensure_ascii=False)


def _key_terms(gold: Gold, mentions: list[Mention]) -> list[str]:
    return list(dict.fromkeys(map(gold.name, mentions)))[:KEY_TERMS]


def _with_offsets(gold: Gold, prompt: str) -> Json:
    """structsense 0.0.5 finds a repeated mention only if it is listed again with its offsets."""
    start, mentions = gold.within(prompt)
    entities = [
        {"entity": gold.name(m), "label": m.label, "start": m.start - start, "end": m.end - start}
        for m in mentions
    ]
    return {"entities": entities, "key_terms": _key_terms(gold, mentions)}


def _in_order(gold: Gold, prompt: str) -> Json:
    """LangExtract asks for every mention, in order, under its label."""
    _, mentions = gold.within(prompt)
    return {"extractions": [{m.label: gold.name(m), f"{m.label}_attributes": {}} for m in mentions]}


def _distinct(gold: Gold, prompt: str) -> Json:
    """We ask for each distinct mention once."""
    _, mentions = gold.within(prompt)
    pairs = dict.fromkeys((gold.name(mention), mention.label) for mention in mentions)
    entities = [{"entity": name, "label": label} for name, label in pairs]
    return {"entities": entities, "key_terms": _key_terms(gold, mentions)}


def _numbered(prompt: str) -> list[tuple[int, str]]:
    return [(int(number), line) for number, line in re.findall(r"^(\d+)\. (.*)", prompt, re.MULTILINE)]


def _scores(_gold: Gold, prompt: str) -> Json:
    return {"scores": [{"id": number, "score": SCORE} for number, _ in _numbered(prompt)], "remarks": []}


def _senses(gold: Gold, prompt: str) -> Json:
    """We ask which label fits one [[marked]] use of a word that has two."""
    senses = []
    for number, line in _numbered(prompt):
        before, word, after = re.split(r"\[\[|\]\]", line)
        start = gold.passage(before + word + after)[0] + len(before)
        labels = [m.label for m in gold.mentions if (m.start, m.end) == (start, start + len(word))]
        labels += [m.label for m in gold.mentions if gold.name(m) == word]  # for a use that is not gold
        senses.append({"id": number, "label": labels[0]})
    return {"senses": senses}


_BY_FIRST_KEY = {"extractions": _in_order, "entities": _distinct, "scores": _scores, "senses": _senses}
