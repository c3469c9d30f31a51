"""Judging by probabilities. Asked for a score, a small model writes 1 for nearly everything. So it is asked
true-or-false questions, and the score comes from the probability that it gives to "true"."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from structsense.config.stages import Stage
from structsense.crew.listing import passage_of
from structsense.crew.question import Question, as_json
from structsense.crew.run import Run
from structsense.documents.document import Document
from structsense.facts.findings import Entity, Item, Verdict, plain
from structsense.llm.request import InvalidReply
from structsense.schemas.schema import Example


@dataclass(frozen=True)
class _Check:
    """One thing that may be wrong with an item. A small model asked about two at once sees only the first."""

    rules: str
    examples: Sequence[Example]
    weight: float


def _about_label(passage: str, text: str, label: str) -> str:
    return f'Passage: {passage}\nIs "{text}" a {label.replace("_", " ").lower() or "key term"}?'


def _about_concept(text: str, concept: str) -> str:
    return f'Does "{text}" refer to "{concept}"?'


def _about_record(passage: str, values: object) -> str:
    return f"Passage: {passage}\nDoes the passage state this? {as_json(values)}"


_LABEL = _Check(
    "Answer true or false.",
    (
        Example(_about_label("The meeting was held in Lisbon.", "Lisbon", "city"), True),
        Example(_about_label("Zinc was measured in the soil.", "was measured", "chemical"), False),
        Example(_about_label("Otters eat crabs (Smith 2004).", "Smith 2004", "animal"), False),
        Example(_about_label("Sea urchins are eaten by otters.", "otters", "animal"), True),
        Example(_about_label("Growth slowed in Peru.", "growth", "country"), False),
        Example(_about_label("The soil held little zinc.", "zinc", "chemical"), True),
    ),
    weight=2,
)
_BOUNDARY = _Check(
    "Is this one whole name or term, with no word cut off and no stray word? Answer true or false.",
    [
        Example(f'"{text}"', is_whole)
        for text, is_whole in {
            "river otters": True,
            "Zinc was": False,
            "Royal Society of": False,
            "Fourier transform": True,
            "by Gustave Eiffel": False,
            "Lisbon": True,
            "kidney , which": False,
            "the red": False,
            "Bank of England": True,
            "of England": False,
            "DNA": True,
            "uses Python": False,
        }.items()
    ],
    weight=1,
)
_CONCEPT = _Check(
    "Answer true or false. A narrower or a broader concept is false.",
    (
        Example(_about_concept("renal", "kidney"), True),
        Example(_about_concept("otters", "sea urchin"), False),
        Example(_about_concept("table salt", "sodium chloride"), True),
        Example(_about_concept("valve", "mitral valve leaflet"), False),
        Example(_about_concept("heart attacks", "myocardial infarction"), True),
        Example(_about_concept("oak", "oak gall wasp"), False),
        Example(_about_concept("leaves", "leaf"), True),
        Example(_about_concept("left lung", "lung lobe"), False),
    ),
    weight=2,
)
_RECORD = _Check(
    "Answer true or false.",
    (
        Example(_about_record("Otters eat crabs.", {"animal": "Otters", "food": "crabs"}), True),
        Example(
            _about_record("Chopin left Warsaw for Paris.", {"person": "Chopin", "born in": "Paris"}), False
        ),
        Example(_about_record("Zinc and lead were measured.", {"name": "Zinc", "contains": "lead"}), False),
        Example(
            _about_record("The bridge, built in 1932, is 503 m long.", {"built": 1932, "length": "503 m"}),
            True,
        ),
    ),
    weight=1,
)


async def weigh(run: Run, stage: Stage, document: Document, item: Item) -> Verdict:
    """Return the weighted geometric mean of the checks, which one clear fault pulls far down."""
    # Hosted endpoints take only an object as a reply schema.
    schema = {"type": "boolean"} if stage.endpoint.provider == "local" else None
    checks = list(_checks(document, item))
    total = sum(check.weight for check, _ in checks)
    factors = []
    for check, material in checks:
        question = Question(check.rules, material, _read, schema, check.examples, 1, wants_chance=True)
        factors.append(await run.ask(stage, question) ** (check.weight / total))
    return Verdict(round(math.prod(factors), 3))


def _checks(document: Document, item: Item) -> Iterator[tuple[_Check, str]]:
    passage = passage_of(document, item)
    if not isinstance(item, Entity):
        yield _RECORD, _about_record(passage, plain(item.fields))
        return
    text = " ".join(item.text.split())
    yield _LABEL, _about_label(passage, text, item.label)
    yield _BOUNDARY, f'"{text}"'
    if item.alignment and item.alignment.lookup.matches:
        yield _CONCEPT, _about_concept(text, item.alignment.lookup.matches[0].ontology_label)


def _read(reply: str) -> float:
    written, token = reply.split(" ", 1)
    chance, word = min(float(written), 1), token.strip().lower()
    if not (word and ("true".startswith(word) or "false".startswith(word))):
        raise InvalidReply("it does not begin with true or false")
    return chance if word[0] == "t" else 1 - chance
