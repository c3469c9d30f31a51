from structsense.search.ngrams import NgramIndex


def test_a_misspelling_finds_its_word_and_an_unrelated_string_nothing():
    index = NgramIndex.build(["fluoride", "fluorescein", "insulin"])
    assert index.search("fluoroscein", 5, 0.4)[0].tolist() == [1, 0]
    assert index.search("insulin", 5, 0.4)[1].tolist() == [1.0]
    assert index.search("xyz", 5, 0.4)[0].tolist() == []
