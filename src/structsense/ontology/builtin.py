"""The ontologies that come with the cellxgene-ontology-guide package, and need no network."""

import json
import re
from collections.abc import Iterator
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from structsense.errors import SetupError
from structsense.ontology.concepts import Concept, Ontology, Synonym

DEFAULTS = ("CL", "UBERON", "MONDO", "NCBITaxon")
"""Prepared at their first use. Of NCBITaxon, that is the species of `common_species.txt`."""

_PACKAGE = "cellxgene_ontology_guide"
_ADDRESSES = {
    "EFO": "http://www.ebi.ac.uk/efo/EFO_{}",
    "CVCL": "https://www.cellosaurus.org/CVCL_{}",
    "uniprot": "http://purl.uniprot.org/uniprot/{}",
}
# The package keeps exact synonyms only, which leaves these everyday words with no concept or a wrong one.
_EVERYDAY_NAMES = {
    "UBERON:0001474": "bone",
    "UBERON:0001555": "gut",
    "UBERON:0001630": "muscle",
    "UBERON:0001897": "thalamus",
    "UBERON:0002421": "hippocampus",
}


def packaged_ontology(name: str) -> Ontology | None:
    """Return the whole of a packaged ontology, whatever the letter case of `name`."""
    for known, version in _versions().items():
        if known.casefold() == name.casefold():
            return Ontology(known, version, "cellxgene-ontology-guide", _concepts(known, version))
    return None


def default_ontology(name: str) -> Ontology:
    """Return one of `DEFAULTS`."""
    version, is_taxonomy = _versions()[name], name == "NCBITaxon"
    source = "cellxgene-ontology-guide" + (" (common species)" if is_taxonomy else "")
    return Ontology(name, version, source, _concepts(name, version, only_common_species=is_taxonomy))


def _data() -> Path:
    # Its own loader parses a file whole, which for NCBITaxon takes more memory than we may use.
    spec = find_spec(_PACKAGE)
    if spec is None or spec.origin is None:
        raise SetupError("The default ontologies are missing. Run: pip install cellxgene-ontology-guide")
    return Path(spec.origin).parent / "data"


def _versions() -> dict[str, str]:
    schemas = json.loads((_data() / "ontology_info.json").read_bytes())
    newest = max(schemas, key=lambda version: [int(part) for part in version.split("-")[0].split(".")])
    return {name: entry["version"] for name, entry in schemas[newest]["ontologies"].items()}


def _concepts(name: str, version: str, only_common_species: bool = False) -> Iterator[Concept]:
    species: dict[str, list[str]] = {}
    for taxon, label, names in _common_species() if name == "NCBITaxon" else ():
        if taxon:
            yield _concept(
                f"NCBITaxon:{taxon}", {"label": label, "ancestors": {}, "deprecated": False}, names
            )
        else:
            species[label] = names
    wanted = {label.encode() for label in species}
    for record in _records(_data() / f"{name}-ontology-{version}.json.zst"):
        # Parsing a million records to keep a hundred would take most of the first run.
        if only_common_species and record.rpartition(b'"label":"')[2].partition(b'"')[0] not in wanted:
            continue
        for identifier, entry in json.loads(record).items():
            yield _concept(identifier, entry, species.get(entry["label"], []))


def _records(path: Path) -> Iterator[bytes]:
    """Cut one huge JSON object into small ones, where a value ends and an identifier begins."""
    import zstandard

    with zstandard.open(path) as stream:
        rest = stream.read(5)[1:]
        opening = rest
        while block := stream.read(1 << 20):
            *whole, rest = (rest + block)[len(opening) :].split(b"}," + opening)
            rest = opening + rest
            for record in whole:
                yield b"{%b%b}}" % (opening, record)
        yield b"{" + rest


def _concept(identifier: str, entry: dict[str, Any], more_names: list[str]) -> Concept:
    prefix, _, local = _curie(identifier).partition(":")
    if identifier in _EVERYDAY_NAMES:
        more_names = [_EVERYDAY_NAMES[identifier]]
    return Concept(
        curie=f"{prefix}:{local}",
        iri=_ADDRESSES.get(prefix, f"http://purl.obolibrary.org/obo/{prefix}_{{}}").format(local),
        label=entry["label"],
        synonyms=tuple(Synonym(text) for text in (*entry.get("synonyms", ()), *more_names)),
        parents=tuple(_curie(other) for other, distance in entry["ancestors"].items() if distance == 1),
        obsolete=entry["deprecated"],
        replaced_by=_curie(entry["replaced_by"]) if entry.get("replaced_by") else None,
    )


def _curie(identifier: str) -> str:
    return identifier if ":" in identifier else identifier.replace("_", ":", 1)


def _common_species() -> Iterator[tuple[str, str, list[str]]]:
    """Yield an ID if the package lacks the species, its name, and what papers call it: "C. elegans"."""
    table = (files(__package__) / "common_species.txt").read_text("utf-8")
    for taxon, line in re.findall(r"^(?:(\d+) )?([A-Z].*)", table, re.MULTILINE):
        label, *names = line.split("; ")
        if binomial := re.fullmatch(r"([A-Z])[a-z]+ (?!virus)([a-z]+)", label):
            names.append(". ".join(binomial.groups()))
        yield taxon, label, names
