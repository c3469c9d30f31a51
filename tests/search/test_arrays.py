from dataclasses import dataclass

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from structsense.search.arrays import Rows, Strings, Table, largest, load_record, save_record


@dataclass(frozen=True)
class Shelf:
    titles: Strings
    by_year: Table
    empty: np.ndarray


def test_a_record_comes_back_from_its_file_mapped_and_read_only(tmp_path):
    shelf = Shelf(Strings.build(["β cell", "", "海马"]), Table.build(np.array([2001, 1999])), np.empty(0))
    save_record(shelf, tmp_path / "shelf")
    loaded = load_record(Shelf, tmp_path / "shelf")
    assert [loaded.titles[row] for row in range(3)] == ["β cell", "", "海马"]
    assert loaded.by_year.first(np.array([1999, 2000, 2002]), -1).tolist() == [1, -1, -1]
    assert not loaded.by_year.keys.flags.writeable


def test_rows_are_taken_in_the_order_asked():
    taken = Rows.build([[1, 2], [], [3]]).take(np.array([2, 1, 0, 2]))
    assert taken.values.tolist() == [3, 1, 2, 3]
    assert taken.owners().tolist() == [0, 2, 2, 3]


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.integers(0, 5)), st.integers(1, 6))
def test_largest_agrees_with_a_stable_sort(scores, limit):
    expected = sorted(range(len(scores)), key=lambda place: -scores[place])[:limit]
    assert largest(np.array(scores), limit).tolist() == expected
