import numpy as np

from structsense.search.dense import DenseIndex, quantise


def test_noisy_copies_find_their_originals_among_thousands():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3000, 200))
    queries = quantise(vectors[:50] + random.normal(size=(50, 200)))
    hits = DenseIndex.build(quantise(vectors)).search(queries, 3, 0.5)
    assert [found.tolist() for found, _ in hits] == [[number] for number in range(50)]
    assert abs(np.mean([cosines[0] for _, cosines in hits]) - 0.5**0.5) < 0.02
