"""The judge on the embedded model. Asked for a score it writes 1 for nearly everything, so it is asked whether
the item is right, and the score is the probability that it gives to "true"."""

from structsense.crew.question import Question, as_json
from structsense.facts.findings import Entity, Item, Verdict, plain
from structsense.schemas.schema import Example

_RULES = "Answer true or false."


def _about_entity(passage: str, text: str, label: str) -> str:
    return f'Passage: {passage}\nIs "{text}" a {label.replace("_", " ").lower() or "key term"}?'


def _about_record(passage: str, values: object) -> str:
    return f"Passage: {passage}\nDoes the passage state this? {as_json(values)}"


_ENTITY_EXAMPLES: tuple[Example, ...] = (
    Example(_about_entity("The meeting was held in Lisbon.", "Lisbon", "city"), True),
    Example(_about_entity("Zinc was measured in the soil.", "was measured", "chemical"), False),
    Example(_about_entity("Otters eat crabs (Smith 2004).", "Smith 2004", "animal"), False),
    Example(_about_entity("Sea urchins are eaten by otters.", "otters", "animal"), True),
    Example(_about_entity("Growth slowed in Peru.", "growth", "country"), False),
    Example(_about_entity("The soil held little zinc.", "zinc", "chemical"), True),
)
_RECORD_EXAMPLES: tuple[Example, ...] = (
    Example(_about_record("Otters eat crabs.", {"animal": "Otters", "food": "crabs"}), True),
    Example(_about_record("Chopin left Warsaw for Paris.", {"person": "Chopin", "born in": "Paris"}), False),
    Example(_about_record("Zinc and lead were measured.", {"name": "Zinc", "contains": "lead"}), False),
    Example(
        _about_record("The bridge, built in 1932, is 503 m long.", {"built": 1932, "length": "503 m"}), True
    ),
)


def question(item: Item, passage: str) -> Question[dict[int, Verdict]]:
    if isinstance(item, Entity):
        material, examples = _about_entity(passage, " ".join(item.text.split()), item.label), _ENTITY_EXAMPLES
    else:
        material, examples = _about_record(passage, plain(item.fields)), _RECORD_EXAMPLES
    return Question(_RULES, material, _read, {"type": "boolean"}, examples, reply_tokens=1, wants_chance=True)


def _read(reply: str) -> dict[int, Verdict]:
    chance, token = reply.split(" ", 1)
    return {1: Verdict(round(float(chance) if token.startswith("t") else 1 - float(chance), 3))}
