import numpy as np

from structsense.ontology.swaps import mine_names
from structsense.search.arrays import Rows

CONCEPTS = [
    ["renal artery", "kidney artery"],
    ["renal vein", "kidney vein"],
    ["thyroid gland", "thyroid"],
    ["acute pain"],
    ["chronic pain"],
    ["pain"],
]


def test_swaps_optional_words_and_contrasts_are_read_off_the_names():
    names = [name.split() for concept in CONCEPTS for name in concept]
    words = sorted({word for name in names for word in name})
    owners = np.repeat(np.arange(len(CONCEPTS)), [len(concept) for concept in CONCEPTS])
    holders = np.array([sum(word in " ".join(concept).split() for concept in CONCEPTS) for word in words])
    mined = mine_names(Rows.build([[words.index(word) for word in name] for name in names]), owners, holders)

    swaps = {
        (words[one], words[other]) for one, other in zip(mined.swaps.keys, mined.swaps.values, strict=True)
    }
    assert swaps == {("renal", "kidney"), ("kidney", "renal")}
    assert [words[number] for number in mined.optional.nonzero()[0]] == ["gland"]
    contrasts = {(words[key // len(words)], words[key % len(words)]) for key in mined.contrasts.keys}
    assert ("acute", "chronic") in contrasts
    assert ("renal", "kidney") not in contrasts
    assert mined.extensions[names.index(["pain"])] == 2
