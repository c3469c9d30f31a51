"""When two spellings of a mention, a label or a concept count as the same."""

import re
from collections.abc import Iterable
from functools import lru_cache


def text_key(text: str) -> str:
    """A line break or a sentence's capital does not make another name."""
    return " ".join(text.casefold().split())


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """`CELL_TYPE`, `CellType` and "cell type" are one label."""
    return re.sub(r"[\s_-]+", "", label.casefold())


def is_right_concept(curie: str, gold: Iterable[str]) -> bool:
    """Gold may give an IRI, or leave the prefix out as PubTator does for MeSH and NCBI Taxonomy."""
    prefix, local = _parts(curie)
    return any(
        local == theirs and (prefix == own or not (own and prefix)) for own, theirs in map(_parts, gold)
    )


@lru_cache(maxsize=65536)
def _parts(identifier: str) -> tuple[str, str]:
    if "://" in identifier:
        identifier = re.split(r"[/#]", identifier)[-1].replace("_", ":", 1)
    prefix, _, local = identifier.casefold().rpartition(":")
    return prefix, local
