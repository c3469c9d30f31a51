"""The names that an agent's `tools:` may hold."""

from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from crewai.tools import tool

from structsense.documents.document import Document, Span
from structsense.documents.evidence import locate_quote
from structsense.errors import ConfigError
from structsense.extras import install_hint
from structsense.facts.support import sentence_around
from structsense.ontology.choosing import CANDIDATES, HOPELESS, describe
from structsense.ontology.records import Mapper, Match, Query
from structsense.quiet import import_with_crewai
from structsense.suggestions import nearest, suggest

MAX_SENTENCES = 5


def build_tools(
    names: Sequence[str], document: Document, mapper: Mapper, searched: MutableMapping[str, Match]
) -> list[Any]:
    """`searched` gathers the concepts that agents were shown, since only those may be chosen."""

    def concept_mapping(term: str) -> str:
        """Search the ontologies for a term. Returns the closest concepts, one a line, each with its ID first."""
        (lookup,) = mapper.map([Query(term)], CANDIDATES, HOPELESS)
        searched.update({match.curie: match for match in lookup.matches})
        return lookup.error or "\n".join(map(describe, lookup.matches)) or "No concept is close."

    def search_document(phrase: str) -> str:
        """Return the sentences of the whole document that hold a word or phrase."""
        sentences: list[str] = []
        rest = Span(0, len(document.text))
        while len(sentences) < MAX_SENTENCES and (span := locate_quote(document, phrase, rest)):
            start, end = sentence_around(document, span)
            sentences.append(document.text[start:end])
            rest = Span(end, rest.end)
        return "\n".join(sentences) or "The document does not hold that phrase."

    ours: dict[str, Callable[..., str]] = {
        "concept_mapping": concept_mapping,
        "search_document": search_document,
    }
    return [tool(ours[name]) if name in ours else _crewai_tool(name, list(ours)) for name in names]


def _crewai_tool(name: str, ours: list[str]) -> Any:
    if nearest(name, ours, 0.7) or name.islower():
        raise ConfigError(f"There is no tool '{name}'. {suggest(name, ours)}")
    try:
        crewai_tools = import_with_crewai("crewai_tools")
    except ImportError:
        raise ConfigError(f"The tool '{name}' needs {install_hint('tools', '--no-dev ')}") from None
    available = [known for known in dir(crewai_tools) if known.endswith("Tool")]
    if name not in available:
        raise ConfigError(f"There is no tool '{name}'. {suggest(name, [*ours, *available])}")
    try:
        return getattr(crewai_tools, name)()
    except Exception as error:
        raise ConfigError(f"The tool '{name}' could not be set up: {error}") from error
