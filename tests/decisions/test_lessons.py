import json

import pytest
from results import RELATIONS, id_of, result_of
from samples import SENTENCES, TEXT

from structsense.cases.store import CaseStore
from structsense.decisions.listing import forget_decisions, list_decisions
from structsense.errors import SourceError
from structsense.gold.reading import read_gold
from structsense.review.session import Session


def cases(session, kind):
    session.save()
    return list(CaseStore(session.collection).cases(kind=kind))


def test_a_sentence_is_a_correct_case_only_once_all_its_items_are_decided():
    with Session(result_of()) as session:
        session.accept(id_of(session, "Epilepsy"))
        session.relabel(id_of(session, "SCN1A"), "PROTEIN")
        assert cases(session, "correct") == []
        session.reject(id_of(session, "astrocytes"))
        [case] = cases(session, "correct")
        assert (case.text, [tuple(one.values()) for one in case.answer["entities"]]) == (
            SENTENCES[2],
            [("Epilepsy", "DISEASE"), ("SCN1A", "PROTEIN")],
        )
        assert [case.notes[0] for case in cases(session, "bad")] == [
            '"SCN1A" is PROTEIN here, not GENE.',
            '"astrocytes" (CELL_TYPE) should have been left out.',
            '"Astrocytes" (CELL_TYPE) should have been left out.',
        ]
        session.undo()
        assert (len(cases(session, "correct")), len(cases(session, "bad"))) == (0, 1)
        assert list(CaseStore("another").cases()) == []


def test_a_relation_becomes_a_case_in_the_shape_of_a_reply():
    with Session(result_of(RELATIONS, "relations")) as session:
        makes, alters, _ = (item.id for item in session.items() if item.kind == "relation")
        session.change(makes, "relation", "generates")
        session.accept(alters)
        [good], [bad] = cases(session, "correct"), cases(session, "bad")
    expected = RELATIONS["relations"][2] | {"relation": "generates", "quote": SENTENCES[1]}
    assert good.answer == bad.answer == {"relations": [expected]}
    assert bad.notes[0].endswith('is wrong: relation is "generates".')


def test_forgetting_a_decision_removes_the_cases_of_its_sentence():
    with Session(result_of()) as session:
        session.reject(id_of(session, "mouse"))
        session.reject(id_of(session, "SCN1A"))
    forget_decisions([list_decisions()[0].id])
    assert [case.text for case in CaseStore(session.collection).cases()] == [SENTENCES[2]]


def test_the_feedback_agents_addition_is_a_case_and_gold_only_once_accepted(server, tmp_path):
    server.scripts["feedback"] = {"add": {"entities": [{"entity": "Rats", "label": "SPECIES"}]}}
    (path := tmp_path / "result.json").write_text(json.dumps(result_of(text=f"{TEXT} Rats sleep.")))
    with Session(path, agent={"model": "scripted", "base_url": server.url}) as session:
        [added] = session.give_feedback("Add what is missing.").items
        assert (added.is_agents, cases(session, "correct")) == (True, [])
        with pytest.raises(SourceError, match="unchecked output"):
            read_gold(path)
        assert not session.accept(added.id).items[0].is_agents
        assert [case.text for case in cases(session, "correct")] == ["Rats sleep."]
        assert [passage.text for passage in read_gold(path)] == ["Rats sleep."]


def test_a_document_is_not_shown_its_own_case_of_sentences_that_stand_apart(run, server):
    text = "DeepLabCut tracks poses. It is raining. The code is at https://example.org now."
    server.scripts["extraction"] = {"resources": [{"name": "DeepLabCut", "url": "https://example.org"}]}
    with Session(run(source_text=text, schema="resources")) as session:
        session.accept(session.items()[0].id)
        [case] = cases(session, "correct")
    assert "raining" not in case.text
    server.calls.clear()
    run(source_text=text, schema="resources")
    assert server.calls == []
