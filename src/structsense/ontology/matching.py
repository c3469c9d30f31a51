"""Matching terms against one ontology."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np

from structsense.ontology.database import OntologyInfo
from structsense.ontology.features import Features, describe
from structsense.ontology.index import KINDS, ConceptIndex, identifier_key
from structsense.ontology.lexicon import LINKS
from structsense.ontology.ranker import Ranker, chances
from structsense.ontology.records import Match, Query
from structsense.ontology.shortlist import Shortlist, shortlist
from structsense.search.arrays import Array
from structsense.search.embedder import Embedder

_BATCH_CHARACTERS = 16_000
"""The memory that a batch takes grows with the length of its terms."""
_OPEN_ODDS = 0.1
"""The ranker assumes that a term belongs in the ontology, and so reads "dopamine" in CL as the dopaminergic neuron.
Where nothing says what kind of thing a term is, a name whose head word it lacks has its odds cut by this."""
_WHOLE = ("glia", "'s", "’s")
"""Endings that stand for the head word themselves: microglia are cells, and Alzheimer's is a disease."""


@dataclass(frozen=True)
class Matcher:
    info: OntologyInfo
    index: ConceptIndex
    embedder: Embedder
    ranker: Ranker

    def match(self, queries: Sequence[Query], top_k: int, min_score: float) -> list[list[Match]]:
        """Return each query's best concepts."""
        results = []
        lengths = np.cumsum([len(query.long_form or query.text) + 10 for query in queries])
        for _, batch in groupby(zip(lengths // _BATCH_CHARACTERS, queries, strict=True), itemgetter(0)):
            results += self._by_name([query for _, query in batch], top_k, min_score)
        keys = np.array([identifier_key(query.text.strip()) for query in queries], np.int64)
        for place, concept in enumerate(self.index.by_identifier.first(keys, -1).tolist()):
            text = queries[place].text.strip()
            if concept >= 0 and (":" in text or "_" in text):
                results[place] = [self._match(concept, 1.0, text, "identifier")]
        return results

    def candidates(self, queries: Sequence[Query]) -> tuple[Shortlist, Features]:
        """Return what the ranker chooses from. A document's long form takes its abbreviation's place."""
        texts = [" ".join((query.long_form or query.text).split()) for query in queries]
        found = shortlist(self.index, self.embedder, texts)
        return found, describe(self.index, queries, found) if len(found.names) else {}

    def _by_name(self, queries: Sequence[Query], top_k: int, min_score: float) -> list[list[Match]]:
        results: list[list[Match]] = [[] for _ in queries]
        found, features = self.candidates(queries)
        if not features:
            return results
        names = self.index.names
        concepts = names.concepts[found.names]
        winners, scores = chances(found.terms, concepts, self.ranker.logits(features))
        terms = found.terms[winners]
        is_open = np.array([q.ontologies is None and not q.text.lower().endswith(_WHOLE) for q in queries])[
            terms
        ]
        odds = np.where(is_open & (features["name_missing_head"][winners] > 0.5), _OPEN_ODDS, 1)
        scores = scores * odds / (1 - scores + scores * odds)
        order = np.lexsort((-scores, terms))
        winners, scores = winners[order], scores[order].round(4)
        kept = (np.arange(len(terms)) - terms.searchsorted(terms) < top_k) & (scores >= min_score)
        rows = winners[kept]
        columns = terms[kept], scores[kept], concepts[rows], found.names[rows], _how(features, rows)
        for term, score, concept, name, how in zip(*(column.tolist() for column in columns), strict=True):
            method = f"{how} match to {_KIND_NAMES[names.kinds[name]]}"
            if queries[term].long_form:
                method += ", by long form"
            results[term].append(self._match(concept, score, names.texts[name], method))
        return results

    def _match(self, concept: int, score: float, name: str, method: str) -> Match:
        index, info = self.index, self.info
        curie, iri, label = index.curies[concept], index.iris[concept], index.labels[concept]
        return Match(curie, iri, label, info.name, score, name, method, info.version)


_KIND_NAMES = [{"label": "label", "former": "former name"}.get(kind, f"{kind} synonym") for kind in KINDS]


def _how(features: Features, rows: Array) -> Array:
    """Name the closest likeness of each candidate, or else the kind of link that it owes most to."""
    reasons = {
        "partial": np.zeros(len(rows)),
        "exact": 3.0 * features["same_folded"][rows],
        "normalised": 2.0 * (features["fit"][rows] == 1),
        **{link: features[f"by_{link}"][rows] for link in (*LINKS[1:], "initials")},
    }
    hows: Array = np.array(list(reasons))[np.argmax(list(reasons.values()), axis=0)]
    return hows
