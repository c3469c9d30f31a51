"""What the agent returns: an answer, the chain from it to the quotes, and the steps that led there."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from structsense.llm.usage import Usage, total

FORMAT_VERSION = 1
DO_NOT_KNOW = "I do not know."


@dataclass(frozen=True)
class Citation:
    """A quote that code found in its passage. The offsets refer to the document's whole text."""

    quote: str
    start: int
    end: int
    page: int | None
    section: str | None
    document: str
    """The document's name in the graph, or a web page's address."""
    title: str | None
    source: str
    """`document`, `wikipedia` or `web`."""
    passage: str
    """The text around the quote, which begins at `passage_start`."""
    passage_start: int


@dataclass(frozen=True)
class Node:
    id: int
    name: str
    type: str


@dataclass(frozen=True)
class Fact:
    """An edge of the graph, with the quote that it was read from."""

    id: int
    subject: Node
    relation: str
    object: Node
    citation: Citation


@dataclass(frozen=True)
class Claim:
    text: str
    citations: tuple[Citation, ...]
    facts: tuple[Fact, ...] = ()
    """The edges that were read from the cited sentences and bear on the claim."""


@dataclass(frozen=True)
class Rejected:
    """A claim that the model made and its sources do not bear out."""

    text: str
    reason: str


@dataclass
class Step:
    action: str
    """A tool's name, or `rewrite`, `plan`, `follow_up`, `gaps`, `add` or `uncertainty`."""
    input: str = ""
    thought: str = ""
    observation: str = ""
    is_chosen_by_model: bool = False
    error: str | None = None
    seconds: float = 0.0
    model_seconds: float = 0.0
    """The part of `seconds` spent waiting for the model."""
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Uncertainty:
    """A measure that could not be computed is None, and `absent` says why."""

    perplexity: float | None
    semantic_entropy: float | None
    embedding_consistency: float | None
    confidence: float | None
    samples: tuple[str, ...]
    absent: dict[str, str]


@dataclass(frozen=True)
class Answer:
    question: str
    answer: str
    """`DO_NOT_KNOW` when there are no claims."""
    claims: tuple[Claim, ...]
    rejected: tuple[Rejected, ...]
    contexts: tuple[str, ...]
    """What the model was shown of each source."""
    steps: tuple[Step, ...]
    errors: tuple[str, ...]
    """What could not be searched or stored, so that the answer may be incomplete."""
    uncertainty: Uncertainty | None
    seconds: float

    @property
    def is_supported(self) -> bool:
        return bool(self.claims)

    @property
    def citations(self) -> list[Citation]:
        return list(dict.fromkeys(citation for claim in self.claims for citation in claim.citations))

    @property
    def facts(self) -> list[Fact]:
        """The answer's subgraph."""
        return list(dict.fromkeys(fact for claim in self.claims for fact in claim.facts))

    @property
    def usage(self) -> Usage:
        return total(step.usage for step in self.steps)

    def to_json(self) -> dict[str, Any]:
        derived = {"is_supported": self.is_supported, "usage": asdict(self.usage)}
        return {"format_version": FORMAT_VERSION, **asdict(self), **derived}


@dataclass(frozen=True)
class Turn:
    question: str
    answer: str


@dataclass(frozen=True)
class Namesake:
    """One of the entities that a name in the question may mean."""

    node: Node
    document: str
    context: str
    """A sentence that mentions it."""


@dataclass(frozen=True)
class Candidate:
    """A page that may fill a gap in the graph."""

    gap: str
    title: str
    url: str
    text: str
    source: str


@dataclass(frozen=True)
class Research:
    topic: str
    gaps: tuple[str, ...]
    """Questions on the topic that the graph cannot answer."""
    candidates: tuple[Candidate, ...]
    added: tuple[Candidate, ...]
    steps: tuple[Step, ...]
    errors: tuple[str, ...]


OnStep = Callable[[Step], Awaitable[None] | None]
Choose = Callable[[str, Sequence[Namesake]], Awaitable[Namesake | None] | Namesake | None]
Approve = Callable[[Candidate], Awaitable[bool] | bool]
