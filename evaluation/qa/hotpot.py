"""HotpotQA's questions, its measure of an answer, and plain BM25 on its pool of passages."""

import json
import re
import string
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from structsense.quality.intervals import interval, resamples
from structsense.search.arrays import Rows
from structsense.search.bm25 import Bm25


class Question(NamedTuple):
    text: str
    answer: str
    supporting: set[str]
    """The titles of the passages that the answer needs."""


def load(data: Path) -> tuple[list[Question], dict[str, str]]:
    """Return the questions, and every passage by its title."""
    rows = [json.loads(line) for line in (data / "qa" / "hotpotqa.jsonl").read_text("utf-8").splitlines()]
    questions = [
        Question(row["question"], row["answer"], {p["title"] for p in row["passages"] if p["supporting"]})
        for row in rows
    ]
    return questions, {p["title"]: p["text"] for row in rows for p in row["passages"]}


def bm25_rankings(questions: list[Question], pool: dict[str, str]) -> list[list[str]]:
    numbers: dict[str, int] = {}
    texts = [[numbers.setdefault(w, len(numbers)) for w in _words(f"{t} {text}")] for t, text in pool.items()]
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    index = Bm25.build(Rows.group(owners, np.concatenate(texts), len(texts)), len(numbers))
    asked = [[np.array([numbers[w]]) for w in _words(q.text) if w in numbers] for q in questions]
    hits = index.search([[index.score_word(word, index.idf(word)) for word in words] for words in asked], 5)
    titles = list(pool)
    return [[titles[place] for place in places[np.argsort(-scores)]] for places, scores in hits]


def answer_f1(given: str, right: str) -> float:
    """The F1 of the words, without case, punctuation or articles. A wrong yes or no earns nothing."""
    one, other = _answer_words(given), _answer_words(right)
    if one != other and any(words in (["yes"], ["no"]) for words in (one, other)):
        return 0.0
    return 2 * (Counter(one) & Counter(other)).total() / max(len(one) + len(other), 1)


def percent(values) -> str:
    """Write a mean with its bootstrap interval. Give differences, question by question, for a paired one."""
    values = 100 * np.asarray(values, float)
    if not len(values):
        return "none"
    spread = interval(resamples(len(values)) @ values / len(values), len(values))
    return f"{values.mean():.1f}" + (f" ({spread[0]:.1f} to {spread[1]:.1f})" if spread else "")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _answer_words(text: str) -> list[str]:
    words = text.lower().translate(dict.fromkeys(map(ord, string.punctuation))).split()
    return [word for word in words if word not in ("a", "an", "the")]
