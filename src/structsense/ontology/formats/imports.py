"""Telling an ontology's own classes from those it copied from others."""

from collections import Counter
from collections.abc import Callable, Iterator

from structsense.ontology.concepts import Concept
from structsense.ontology.formats.identifiers import OBO, is_iri, last_word


def declared_path(declared: str) -> str:
    """Return `cl` for CL itself and `cl/subsets/blood` for a part of it, in any format."""
    if is_iri(declared) and not declared.startswith(OBO):
        return last_word(declared)
    folder, slash, _ = declared.removeprefix(OBO).rpartition("/")
    return folder + slash + last_word(declared)


def own_concepts(
    declared: str, concepts: Iterator[Concept], notify: Callable[[str], None]
) -> Iterator[Concept]:
    """Leave out imported classes. A file with no class of its own is a compilation, and is kept whole."""
    prefix = declared_path(declared).partition("/")[0].lower()
    site = (
        "/".join(declared.split("/")[:3]) + "/" if is_iri(declared) and not declared.startswith(OBO) else None
    )
    undecided: list[Concept] | None = []
    imported: Counter[str] = Counter()
    for concept in concepts:
        its_prefix = concept.curie.partition(":")[0]
        if its_prefix.lower() == prefix or (site and concept.iri.startswith(site)):
            undecided = None
            yield concept
        else:
            imported[its_prefix] += 1
            if undecided is not None:
                undecided.append(concept)
    if undecided is not None:
        yield from undecided
    elif imported:
        origins = ", ".join(f"{count:,} {name}" for name, count in imported.most_common(6))
        notify(
            f"Left out {imported.total():,} classes imported from other ontologies ({origins}). "
            "Add those ontologies themselves, or pass --keep_imported."
        )
