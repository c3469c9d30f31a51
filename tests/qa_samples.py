"""A small graph, and the replies of a model, Wikipedia and Tavily, for questions about it."""

from structsense.documents.document import Document, Span
from structsense.graph.adding import add
from structsense.graph.draft import Draft, Fact, Thing

BRANDT = "Orla Brandt is a Danish chemist. In 1981 she founded Nordlys Labs. She has two daughters."
NORDLYS = "Nordlys Labs is a maker of enzymes. Its headquarters are in Aarhus. It does not sell yeast."
QUESTION = "Where are the headquarters of the company founded by Orla Brandt?"
OTTERS = "How long do river otters live?"
OTTER_TEXT = "The river otter is a mammal. River otters live for 12 years."
OTTER_URL = "https://wiki.example/River_otter"


def add_text(graph, title, text, facts=(), things=(), **layout):
    """`facts` are (head, relation, tail, quote), and `things` are (name, type)."""
    kinds = {name: "" for head, _, tail, _ in facts for name in (head, tail)} | dict(things)
    made = {name: Thing(name, kind, (_span(text, name),)) for name, kind in kinds.items()}
    document = Document(text, title=title, **layout)
    stated = [
        Fact(
            made[head], relation, made[tail], span := _span(text, quote), quote, document.page_at(span.start)
        )
        for head, relation, tail, quote in facts
    ]
    add(graph, Draft(f"/papers/{title}.pdf", "document", document, things=list(made.values()), facts=stated))


def fill(graph):
    add_text(
        graph,
        "Orla Brandt",
        BRANDT,
        [("Orla Brandt", "founded", "Nordlys Labs", "In 1981 she founded Nordlys Labs.")],
    )
    add_text(
        graph,
        "Nordlys Labs",
        NORDLYS,
        [("Nordlys Labs", "based in", "Aarhus", "Its headquarters are in Aarhus.")],
        page_starts=(0, NORDLYS.index("Its")),
    )
    add_text(graph, "Sea otter", "Sea otters eat urchins and crabs.")
    add_text(
        graph,
        "Mercury (planet)",
        "Mercury is the smallest planet. Its symbol is a staff.",
        (),
        [("Mercury", "planet")],
    )
    add_text(
        graph,
        "Mercury (element)",
        "Mercury is a liquid metal. Its symbol is Hg.",
        (),
        [("Mercury", "element")],
    )


def finish(answer, *claims):
    """Each claim is its text and then its quotes."""
    cited = [
        {"text": text, "citations": [{"source": 1, "quote": q} for q in quotes]} for text, *quotes in claims
    ]
    return {"thought": "That is enough.", "action": "finish", "input": "", "answer": answer, "claims": cited}


def use(tool, text):
    return {"thought": "I need more.", "action": tool, "input": text, "answer": "", "claims": []}


def in_turn(*replies):
    """A script that gives these replies in order, and then the last again."""
    left = list(replies)
    return lambda _call: left.pop(0) if len(left) > 1 else left[0]


AARHUS = finish(
    "Aarhus",
    ("Orla Brandt founded Nordlys Labs.", "she founded Nordlys Labs"),
    ("The headquarters of Nordlys Labs are in Aarhus.", "Its headquarters are in Aarhus."),
)
TWELVE_YEARS = finish("12 years", ("River otters live for 12 years.", "River otters live for 12 years."))


def wikipedia(_request):
    return {
        "query": {
            "pages": [{"index": 1, "title": "River otter", "fullurl": OTTER_URL, "extract": OTTER_TEXT}]
        }
    }


def tavily(_request):
    return {"results": [{"title": "Otters", "url": "https://web.example/otters", "content": OTTER_TEXT}]}


def _span(text, part):
    return Span(text.index(part), text.index(part) + len(part))
