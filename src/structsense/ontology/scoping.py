"""Choosing the ontologies to search from what an extractor's label means."""

import re
from collections.abc import Mapping
from functools import lru_cache

from structsense.ontology.words import normal_words

_NOTHING = "none"

# For each kind of thing: the ontologies that hold it, and the words by which a label names it.
_KINDS = {
    "cell": (
        "cl pcl fbbt wbbt zfa bto fma",
        "cell celltype neuron neuronal interneuron glia glial cellular",
    ),
    "cell line": ("cvcl clo bto", "cellline"),
    "cell part": ("go fma", "organelle subcellular cellcomponent cellularcomponent cellpart"),
    "anatomy": (
        "uberon fma ma emapa fbbt wbbt zfa xao bto hba mba dhba po",
        "anatomy anatomical anatomic neuroanatomy neuroanatomical organ tissue brain body bodypart cortex "
        "cortical nerve tract muscle bone gland brainregion",
    ),
    "disease": (
        "mondo doid medic ordo orphanet omim icd10 hp mp",
        "disease disorder syndrome illness diagnosis pathology cancer tumor infection injury symptom "
        "phenotype comorbidity adverse complication medicalcondition healthcondition clinicalcondition",
    ),
    "species": (
        "ncbitaxon vto",
        "species organism taxon taxa taxonomy animal pathogen microbe virus bacteria plant",
    ),
    "chemical": (
        "chebi dron rxnorm",
        "chemical drug compound molecule metabolite medication neurotransmitter neuromodulator hormone lipid "
        "ion reagent substance toxin",
    ),
    "gene": (
        "hgnc pr uniprot so ogg ncbigene",
        "gene protein enzyme receptor transcript rna dna allele variant mutation marker biomarker antibody "
        "peptide channel genotype",
    ),
    "stage": ("hsapdv mmusdv fbdv wbls zfs uberon", "lifestage developmentalstage developmentstage"),
    "process": ("go nbo", "process function behavior"),
    "quality": ("pato", "sex quality"),
    "ancestry": ("hancestro", "ancestry ethnicity"),
    "method": (
        "obi edam swo chmo mmo",
        "method methodology technique assay protocol procedure algorithm software tool instrument device "
        "equipment dataset database benchmark modality task metric atlas test scale questionnaire",
    ),
    _NOTHING: (
        "",
        "person people author researcher scientist organization institution university company funder grant "
        "country city journal conference award event date time duration number quantity unit measurement "
        "statistic url citation reference theory discipline field product language astronomical",
    ),
}
_HOLDERS = {kind: frozenset(holders.split()) for kind, (holders, _) in _KINDS.items()}
_SPECIALISED = frozenset().union(*_HOLDERS.values())
_MEANINGS = {normal_words(word)[0]: kind for kind, (_, words) in _KINDS.items() for word in words.split()}
_PLACES = frozenset({"location", "place", "loc", "gpe", "per", "org"})
"""These name nothing biological when alone, but "anatomical location" does."""
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ALTERNATIVES = re.compile(r"[/,|&]|\b(?:or|and)\b", re.IGNORECASE)
_QUALIFIER = re.compile(r"\s(?:of|in|for)\s.*", re.IGNORECASE)


def scope(label: str | None, prefixes: Mapping[str, str]) -> list[str]:
    """Return the ontologies that can hold what `label` names, out of those given with their CURIE prefixes.

    An ontology whose subject we do not know, such as a user's own vocabulary, is searched for every label.
    """
    wanted = _holders(label or "")
    if wanted is None:
        return list(prefixes)
    known = {
        name: {re.split(r"[ ._-]", name)[0].casefold(), prefix.casefold()} & _SPECIALISED
        for name, prefix in prefixes.items()
    }
    return [name for name, subjects in known.items() if not subjects or subjects & wanted]


def names_a_kind(label: str | None) -> bool:
    return _holders(label or "") is not None


@lru_cache(maxsize=1024)
def _holders(label: str) -> frozenset[str] | None:
    if label.casefold() in _SPECIALISED:
        return frozenset({label.casefold()})
    phrases = _ALTERNATIVES.split(_CAMEL_CASE.sub(" ", label).replace("_", " "))
    kinds = [kind for phrase in phrases if (kind := _kind(_QUALIFIER.sub("", phrase)) or _kind(phrase))]
    return frozenset().union(*(_HOLDERS[kind] for kind in kinds)) if kinds else None


def _kind(phrase: str) -> str | None:
    """The last word that we know decides: a "disease gene" is a gene, and a "brain disease" a disease."""
    words = normal_words(phrase.lower())
    for end in range(len(words), 0, -1):
        for word in ("".join(words[max(end - 2, 0) : end]), words[end - 1]):
            if word in _MEANINGS:
                return _MEANINGS[word]
    return _NOTHING if _PLACES.intersection(words) else None
