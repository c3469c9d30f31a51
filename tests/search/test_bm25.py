import math

import numpy as np
import pytest

from structsense.search.arrays import Rows
from structsense.search.bm25 import Bm25

INDEX = Bm25.build(Rows.build([[0, 0, 1], [1], [], [2, 1, 3, 3]]), 5)


def word(*terms):
    return INDEX.score_word(np.array(terms, int), INDEX.idf(np.array(terms, int)))


def test_scores_follow_the_okapi_formula():
    def expected(frequency, holders, length):
        idf = math.log(1 + (4 - holders + 0.5) / (holders + 0.5))
        return idf * frequency * 2.2 / (frequency + 1.2 * (0.25 + 0.75 * length / 2))

    [(texts, scores)] = INDEX.search([[word(0), word(1)]], 10)
    assert texts.tolist() == [0, 1, 3]
    first = expected(2, 1, 3) + expected(1, 3, 3)
    assert scores.tolist() == pytest.approx([first, expected(1, 3, 1), expected(1, 3, 4)])


def test_a_text_counts_only_its_best_stand_in_for_a_word():
    assert word(2, 3)[1].tolist() == word(3)[1].tolist()


def test_queries_leave_nothing_behind_for_the_next():
    results = INDEX.search([[word(1)], [], [word(4)], [word()], [word(1)]], 2)
    assert [texts.tolist() for texts, _ in results] == [[1, 0], [], [], [], [1, 0]]
    assert results[0][1].tolist() == results[-1][1].tolist()
