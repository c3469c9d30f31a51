"""The requests and replies of the mapping service: those of structsense 0.0.5, with fields added."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from structsense.config.mapping import MAX_RESULTS
from structsense.errors import ConfigError
from structsense.mapping import make_query
from structsense.ontology.records import Lookup, Query

FORMAT_VERSION = 1
MAX_TERMS = 4000
MAX_CONTEXT_CHARACTERS = 20_000


class MapRequest(BaseModel):
    """Unknown fields, `openrouter_api_key` among them, are dropped as the request is parsed."""

    text: Any
    context: str | None = None
    label: str | None = None
    long_form: str | None = None
    ontologies: str | list[str] | None = None
    max_results: int = Field(5, ge=1, le=MAX_RESULTS)
    min_score: float | None = Field(None, ge=0, le=1)

    @classmethod
    def read(cls, body: bytes) -> "MapRequest":
        """Parse a body. The complaint never quotes it, because it may hold a key."""
        try:
            return cls.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = next(iter(first["loc"]), "The request")
            raise ConfigError(f'{where}: {first["msg"]}. Send JSON like {{"text": "neuron"}}.') from None

    def batch(self) -> list[tuple[str, Query]]:
        """Return each term as the reply will key it, with its query."""
        items = self.text
        if isinstance(items, str):
            items = [term for part in items.split(",") if (term := part.strip())]
        if not isinstance(items, list) or not 1 <= len(items) <= MAX_TERMS:
            raise ConfigError(
                f"`text` must be a list of 1 to {MAX_TERMS} terms. Send more in several requests."
            )
        return [self._keyed(item) for item in items]

    def single(self) -> Query:
        """Return the one query of a request that is not a batch."""
        if not isinstance(self.text, str) or not self.text.strip():
            raise ConfigError("`text` must be one term. Send several to /map/batch.")
        return self._keyed(self.text)[1]

    def _keyed(self, item: object) -> tuple[str, Query]:
        fields = {"context": self.context, "label": self.label, "long_form": self.long_form}
        fields |= item if isinstance(item, dict) else {"text": item}  # type: ignore[dict-item]
        if any(len(str(fields[key])) > MAX_CONTEXT_CHARACTERS for key in ("context", "label", "long_form")):
            raise ConfigError(
                f"A context or label is over {MAX_CONTEXT_CHARACTERS:,} characters. Shorten it."
            )
        text = fields.get("text")
        if abbreviation := fields.get("abbreviation"):
            fields |= {"text": abbreviation, "long_form": text}
        query = make_query(fields, self.ontologies)
        return text or query.text, query


def hits(lookup: Lookup) -> list[dict[str, Any]]:
    """Return a term's matches. There is one ranking score; the protocol's others are null."""
    return [
        {
            "rank": rank,
            **{key: value for key, value in vars(match).items() if key != "score"},
            "original_score": match.score,
            "llm_score": None,
            "late_interaction_score": None,
            "final_score": match.score,
            "retrieval_scores": None,
        }
        for rank, match in enumerate(lookup.matches, 1)
    ]


def batch_reply(terms: Sequence[str], lookups: Sequence[Lookup]) -> dict[str, Any]:
    """`results` has room for one answer a term, its first; `items` has every answer, in order."""
    items = [
        {"text": term, "results": hits(lookup), "error": lookup.error}
        for term, lookup in zip(terms, lookups, strict=True)
    ]
    first: dict[str, dict[str, Any]] = {}
    for term, item in zip(terms, items, strict=True):
        first.setdefault(term, item)
    return {
        "query": ", ".join(terms),
        "type": "batch",
        "results": {term: item["results"] for term, item in first.items()},
        "errors": {term: item["error"] for term, item in first.items() if item["error"]},
        "items": items,
        "total_results": sum(len(item["results"]) for item in first.values()),
    }


def single_reply(kind: str, query: Query, lookup: Lookup) -> dict[str, Any]:
    """Return the reply of `/map/concept` or `/map/search`."""
    return {
        "query": query.text,
        "type": kind,
        "results": hits(lookup),
        "error": lookup.error,
        "total_results": len(lookup.matches),
    }
