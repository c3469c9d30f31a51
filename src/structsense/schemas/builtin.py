"""The schemas that ship with the product. Docstrings and descriptions are shown to the model."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from structsense.schemas.marks import IDENTITY, TYPES, Align, EntityOf, Identity, Inferred, Mark, Quoted

Name = Annotated[str, Identity]
Verbatim = Annotated[str, Quoted]
Label = Annotated[str, Mark(TYPES, "labels")]


class Entity(BaseModel):
    entity: str
    label: Label


class Entities(BaseModel):
    """Named entities with their labels, and key terms."""

    entities: list[Entity]
    key_terms: list[str]


class KeyPhrases(BaseModel):
    """The phrases that say what a text is about."""

    key_terms: list[str]


class Relation(BaseModel):
    head: Annotated[str, Identity, EntityOf("head_type")]
    head_type: Label
    relation: Annotated[str, Identity, Inferred, Mark(TYPES, "relation_types")]
    tail: Annotated[str, Identity, EntityOf("tail_type")]
    tail_type: Label


class Relations(BaseModel):
    """Relations that the text states between two entities."""

    relations: list[Relation]


class Triple(BaseModel):
    subject: Annotated[str, Identity, EntityOf("subject_type")]
    subject_type: Label
    predicate: Annotated[str, Identity, Inferred, Mark(TYPES, "relation_types")]
    object: Annotated[str, Identity, EntityOf("object_type")]
    object_type: Label


class Triples(BaseModel):
    """Facts as subject, predicate and object, for a knowledge graph."""

    triples: list[Triple]


class Argument(BaseModel):
    role: Annotated[str, Identity, Inferred, Mark(TYPES, "roles")]
    text: Annotated[str, Identity, Align()]


class Event(BaseModel):
    trigger: Annotated[str, Mark(IDENTITY, "occurrence"), Field(description="the word that names the event")]
    event_type: Annotated[str, Identity, Inferred, Mark(TYPES, "event_types")]
    arguments: list[Argument] = []


class Events(BaseModel):
    """Things that happened, with who and what took part, where and when."""

    events: list[Event]


class Mentions(BaseModel):
    datasets: list[Verbatim] = []
    benchmarks: list[Verbatim] = []
    related_models: list[Verbatim] = []
    related_papers: list[Verbatim] = []
    tools: list[Verbatim] = []


class Resource(BaseModel):
    name: Annotated[str, Identity, Align()]
    type: Annotated[
        str | None, Mark(TYPES, "labels"), Field(description="Tool, Dataset, Model or Benchmark")
    ] = None
    description: str | None = None
    category: Annotated[str | None, Field(description="the task it serves")] = None
    target: Annotated[
        str | None, Align(), Field(description="what it is applied to, such as Animal or Human")
    ] = None
    specific_target: Annotated[str | None, Align(), Field(description="the species, organ or material")] = (
        None
    )
    url: Verbatim | None = None
    key_features: list[str] = []
    performance: str | None = None
    model_architecture: str | None = None
    mentions: Annotated[Mentions | None, Field(description="other resources it is used or compared with")] = (
        None
    )


class Resources(BaseModel):
    """Research resources: tools, datasets, models and benchmarks."""

    resources: list[Resource]


class ResponseOption(BaseModel):
    name: Name
    value: Annotated[float | None, Field(description="its score")] = None


class Activity(BaseModel):
    prefLabel: Annotated[str, Field(description="the questionnaire's title")]
    preamble: Annotated[Verbatim | None, Field(description="the instruction that precedes the items")] = None
    sharedOptions: Annotated[
        list[ResponseOption], Field(description="the answers that most items offer")
    ] = []


class Item(BaseModel):
    question: Annotated[str, Mark(IDENTITY, "occurrence")]
    inputType: Literal["radio", "checkbox", "text", "number", "date"] | None = None
    responseOptions: Annotated[
        list[ResponseOption], Field(description="[] if it offers the shared ones")
    ] = []


class Score(BaseModel):
    name: Annotated[str, Identity, Inferred]
    method: Literal["sum", "mean"]
    items: Annotated[
        list[int], Field(description="the items' numbers, from 1; empty for all scored items")
    ] = []


class Questionnaire(BaseModel):
    """A questionnaire or survey form: its items, response options and scoring."""

    activity: Activity
    items: list[Item]
    scores: list[Score] = []


class Finding(BaseModel):
    statement: Annotated[str, Identity, Inferred]


class Paper(BaseModel):
    """A scientific paper: its authors, question, subjects, methods and findings."""

    authors: list[Verbatim] = []
    research_question: str | None = None
    organisms: list[Annotated[str, Quoted, Align()]] = []
    methods: list[Verbatim] = []
    findings: list[Finding] = []
    limitations: list[str] = []


class Party(BaseModel):
    name: Name
    role: str | None = None


class News(BaseModel):
    """A news report or announcement: what happened, when, where and to whom."""

    headline: Verbatim | None = None
    date: Verbatim | None = None
    summary: str | None = None
    places: list[Verbatim] = []
    people: list[Party] = []
    organisations: list[Party] = []


BUILTIN: dict[str, tuple[type[BaseModel], str]] = {
    "entities": (Entities, "ner"),
    "key_phrases": (KeyPhrases, "keyphrase_extraction"),
    "relations": (Relations, "relation_extraction"),
    "triples": (Triples, "relation_extraction"),
    "events": (Events, "event_extraction"),
    "resources": (Resources, "resource"),
    "questionnaire": (Questionnaire, "structured_extraction"),
    "paper": (Paper, "structured_extraction"),
    "news": (News, "structured_extraction"),
}
"""Each schema's class and task type, by name."""
