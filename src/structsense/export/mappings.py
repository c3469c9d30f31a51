"""The concepts of a result as an SSSOM mapping set."""

import tempfile
from pathlib import Path

from structsense.errors import ConfigError
from structsense.export.characters import visible
from structsense.export.contents import Contents, Mention, as_text, text_of
from structsense.export.formats import Rendered
from structsense.export.sssom import write_sssom
from structsense.facts.format import Aligned
from structsense.facts.opening import read_alignment

_PARTIAL = b"#mapping_set_description: From a partial result, so terms may be missing.\n"


def render_sssom(contents: Contents) -> Rendered:
    mentions: list[Mention] = [*contents.result.entities, *contents.terms]
    terms: list[tuple[str, Aligned]] = [(text_of(mention), mention) for mention in mentions]
    for entry in contents.entries:
        terms += [(as_text(proof.value), proof) for proof in (*entry.saved.evidence, *entry.saved.conflicts)]
    rows = [
        (visible(" ".join(term.split())), found.lookup)
        for term, item in terms
        if (found := read_alignment(item))
    ]
    if terms and not rows:
        raise ConfigError(
            "Nothing in this result was aligned, so it has no mappings. "
            "Extract with the alignment stage, or choose another format."
        )
    with tempfile.TemporaryDirectory() as folder:
        write_sssom(path := Path(folder, "mappings.sssom.tsv"), rows)
        data = path.read_bytes()
    failed = {term for term, lookup in rows if lookup.error and not lookup.matches}
    notes = [f"Terms left out because their lookup failed: {len(failed):,}."] if failed else []
    return Rendered(_PARTIAL + data if contents.result.errors else data, notes)
