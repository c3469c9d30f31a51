"""The OBO flat file format, versions 1.0 to 1.4, read as a stream.

Only the tags that mapping needs are looked at, so a flaw in any other line does not stop a real file.
"""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from structsense.errors import SourceError
from structsense.ontology.concepts import Concept, Scope
from structsense.ontology.formats.drafts import OBO_IN_OWL, SKOS, Draft, Parsed, release
from structsense.ontology.formats.identifiers import Identifiers
from structsense.ontology.formats.streams import MAX_STATEMENT_BYTES, too_large

_BLOCK = 1 << 22
_SCOPES: dict[str, Scope] = {"exact": "exact", "related": "related", "broad": "broad", "narrow": "narrow"}
_LINE = re.compile(
    r"\n[ \t]*(?:\[(\w+)\]|(id|name|is_a|(?:exact_|related_|broad_|narrow_)?synonym|alt_id|is_obsolete"
    r"|replaced_by|ontology|data-version|idspace"
    r"|property_value(?=: (?:\S*Label|\S*IAO.0000118"
    r"|\S*UBPROP.0000007|has_relational_adjective|owl:versionInfo) ))[ \t]*:(.*))",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"\s*(\w*)')
_COMMENT = re.compile(r"\s!(?:\s|$)")
# Braces without `key=` are part of the name, as in chemical names.
_MODIFIERS = re.compile(r"\s\{[^\s{}=]+=[^{}]*\}$")
_ESCAPE = re.compile(r"\\(.)")
_PROPERTIES = Identifiers({"skos": SKOS, "oboInOwl": OBO_IN_OWL})

Line = tuple[str, str, str]
"""A stanza's type, or a tag and its value."""


def read_obo(stream: IO[bytes]) -> Parsed:
    """Read the header now, and the terms as they are asked for."""
    lines = chain.from_iterable(map(_LINE.findall, _blocks(stream)))
    header: dict[str, str] = {}
    prefixes: dict[str, str] = {}
    for stanza, tag, value in lines:
        words = value.split()
        if stanza:
            lines = chain([(stanza, "", "")], lines)
            break
        if tag == "idspace" and len(words) > 1:
            prefixes[words[0]] = words[1]
        elif tag == "property_value" and (quoted := _QUOTED.search(value)):
            header[words[0]] = quoted[1]
        else:
            header[tag.lower()] = _plain(value)
    version = release(header.get("owl:versionInfo"), header.get("data-version"))
    return Parsed(header.get("ontology"), version, _terms(lines, Identifiers(prefixes)))


def _blocks(stream: IO[bytes]) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    try:
        while block := text.read(_BLOCK):
            rest = text.readline(MAX_STATEMENT_BYTES)
            if len(rest) == MAX_STATEMENT_BYTES:
                raise too_large(MAX_STATEMENT_BYTES, "one line")
            yield f"\n{block}{rest}"
    except UnicodeDecodeError as error:
        raise SourceError("OBO files are UTF-8, and this one is not. Save it as UTF-8.") from error


def _terms(lines: Iterator[Line], identifiers: Identifiers) -> Iterator[Concept]:
    identifier, draft = "", None
    for stanza, tag, value in chain(lines, [("End", "", "")]):
        if stanza:
            if draft and (concept := draft.concept(identifier, identifiers)):
                if not identifier:
                    raise SourceError(f"the term {concept.label!r} has no `id:` line. Give it one.")
                yield concept
            identifier, draft = "", Draft() if stanza.lower() == "term" else None
        elif draft and (tag := tag.lower()) == "id":
            if identifier:
                raise SourceError(f"`id:{value}` follows {identifier} with no `[Term]` line. Add one.")
            identifier = _first_word(value)
        elif draft:
            _take(draft, tag, value)


def _take(draft: Draft, tag: str, value: str) -> None:
    if tag == "name":
        draft.labels.append((0, _plain(value)))
    elif tag == "is_a":
        draft.parents += value.split()[:1]
    elif tag.endswith("synonym"):
        quoted = _QUOTED.search(value)
        if not quoted:
            raise SourceError(f"the line `{tag}:{value[:80]}` needs its synonym in straight double quotes.")
        scope = _SCOPES.get(quoted[2].lower()) or _SCOPES.get(tag.partition("_")[0], "related")
        draft.synonyms.append((_unescape(quoted[1]), scope))
    elif tag == "alt_id":
        draft.alt_ids += value.split()[:1]
    elif tag == "replaced_by":
        draft.replacements += value.split()[:1]
    elif tag == "is_obsolete":
        draft.obsolete = _first_word(value).lower() == "true"
    elif tag == "property_value" and (quoted := _QUOTED.search(value)):
        relation = _first_word(value).replace("has_relational_adjective", "UBPROP:0000007")
        draft.state(_PROPERTIES.iri(relation), _unescape(quoted[1]))


def _first_word(value: str) -> str:
    return "".join(value.split()[:1])


def _plain(value: str) -> str:
    if "!" in value:
        value = _COMMENT.split(value, maxsplit=1)[0]
    value = value.strip()
    return _unescape(_MODIFIERS.sub("", value) if value.endswith("}") else value)


def _unescape(text: str) -> str:
    return (
        _ESCAPE.sub(lambda escape: " " if escape[1] in "ntW" else escape[1], text) if "\\" in text else text
    )
