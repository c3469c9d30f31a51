import sqlite3

import pytest

from structsense.cases.collection import collection_name
from structsense.cases.lessons import bad_case, correct_case
from structsense.cases.store import CaseStore, collections
from structsense.errors import ConfigError, SetupError


def case(text, *mentions):
    return correct_case("entities", text, {"entities": [{"entity": e, "label": k} for e, k in mentions]})


def test_an_origin_is_replaced_and_unchanged_cases_keep_their_ids():
    store = CaseStore("one")
    store.replace("a", [case("First."), case("Second.")])
    store.replace("b", [case("Other.")])
    before = store.revision("entities", "correct")
    store.replace("a", [case("First."), case("Second."), case("Second.")])
    assert store.revision("entities", "correct") == before
    store.replace("a", [case("Second."), case("Third.")])
    assert [(c.id, c.origin, c.text) for c in store.cases()] == [
        (2, "a", "Second."),
        (3, "b", "Other."),
        (4, "a", "Third."),
    ]
    assert store.revision("entities", "correct") != before


def test_reading_an_unknown_collection_makes_nothing():
    store = CaseStore("none")
    assert (list(store.cases()), store.get([1]), store.revision("entities", "bad")) == ([], [], None)
    assert collections(None) == []


def test_a_removed_text_is_gone_from_the_disk(home):
    store = CaseStore("one")
    store.replace("a", [case("Patient Zebulon is ill."), case("Kept.")])
    store.remove([1])
    assert not any(b"Zebulon" in path.read_bytes() for path in (home / "cases").iterdir())


def test_a_newer_or_damaged_file_is_refused():
    store = CaseStore("one")
    store.replace("a", [case("First.")])
    sqlite3.connect(store.path).execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(SetupError, match="newer release"):
        list(store.cases())
    store.path.write_text("not a database, " * 20)
    with pytest.raises(SetupError, match=r"one\.sqlite cannot be used"):
        list(store.cases())


def test_two_folders_of_one_name_are_two_collections(tmp_path, monkeypatch):
    names = []
    for parent in ("a", "b"):
        (tmp_path / parent / "My Study").mkdir(parents=True)
        monkeypatch.chdir(tmp_path / parent / "My Study")
        names.append(collection_name(None))
    assert names[0] != names[1]
    assert all(name.startswith("my-study-") and collection_name(name) == name for name in names)


@pytest.mark.parametrize("name", ["", "../other", "a/b", "-x", "a" * 61])
def test_a_name_that_is_no_file_name_is_refused(name):
    with pytest.raises(ConfigError, match="cannot name a collection"):
        collection_name(name)


def test_reasoning_steps_show_each_mention_in_its_place():
    assert case("We cut the dentate gyrus of mice.", ("dentate gyrus", "REGION")).notes == (
        'In "We cut the [dentate gyrus] of mice.", the mention is "dentate gyrus" and its label is REGION.',
        "Nothing else in the text is asked for.",
    )


def test_a_reflection_names_each_kind_of_mistake():
    def answer(*mentions):
        return case("", *mentions).answer

    wrong = answer(("APC", "DISEASE"), ("gyrus", "REGION"), ("we", "PERSON"))
    right = answer(("APC", "GENE"), ("dentate gyrus", "REGION"), ("mice", "SPECIES"))
    assert bad_case("entities", "", wrong, right).notes == (
        '"APC" is GENE here, not DISEASE.',
        '"gyrus" (REGION) is cut short: the mention is "dentate gyrus" (REGION).',
        '"we" (PERSON) should have been left out.',
        '"mice" (SPECIES) was missed.',
    )
    relation = {"head": "A", "relation": "causes", "tail": "B"}
    [note] = bad_case(
        "relations", "", {"relations": [relation]}, {"relations": [relation | {"relation": "treats"}]}
    ).notes
    assert note.endswith('is wrong: relation is "treats".')
