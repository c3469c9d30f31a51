from samples import SENTENCES, by_text, reasons
from scripted import failure


def scores(result):
    return {text: entity["judge_score"] for text, entity in by_text(result).items()}


def test_the_judge_sees_each_distinct_item_under_its_passage(run, server):
    run()
    (call,) = server.calls_of("judge")
    assert len(call.numbered) == 7
    assert f'Passage: {SENTENCES[1]}\n4. "mouse" SPECIES = Mus musculus' in call.material


def test_omitted_items_are_asked_again_and_invented_ones_ignored(run, server):
    def careless(call):
        if len(call.numbered) == 7:
            given = [{"id": n, "score": 0.5} for n in (1, 2, 3, 99, -1, "x")] + [{"id": 4, "score": 7}]
            return {
                "scores": given,
                "remarks": [{"id": 2, "remark": "Too broad."}, {"id": 99, "remark": "?"}],
            }
        return None

    server.scripts["judge"] = careless
    result = run()
    assert list(scores(result).values()) == [0.5, 0.5, 0.5, 0.9, 0.9, 0.9, 0.5, 0.9]
    assert [entity["remarks"] for entity in result["entities"] if entity["remarks"]] == ["Too broad."]
    assert result["errors"] == []


def test_an_item_that_is_never_scored_gets_null_and_an_error(run, server):
    server.scripts["judge"] = lambda call: {
        "scores": [{"id": n, "score": 0.2} for n, line in call.numbered.items() if "mouse" not in line]
    }
    result = run(min_judge_score=0.5)
    assert scores(result) == {"mouse": None}
    assert "1 of 7 items have no score" in result["errors"][0]["error"]
    assert reasons(result) == ["its score is below 0.5"] * 7


def test_a_least_score_applies_to_a_preloaded_judgement(run):
    assert run(preloaded={"judge_task": run()}, min_judge_score=0.95)["entities"] == []


def test_a_failed_judge_keeps_the_entities(run, server):
    server.scripts["judge"] = failure(402, "out of credit")
    result = run()
    assert set(scores(result).values()) == {None}
    assert "out of credit" in result["errors"][0]["error"]


def test_a_cut_off_batch_is_halved(run, server):
    server.scripts["judge"] = lambda call: '{"scores": [{"id": 1,' if len(call.numbered) > 2 else None
    assert set(scores(run()).values()) == {0.9}


def test_skipping_the_judge_stamps_every_item_without_a_call(run, server):
    result = run(skip_judge_llm=True)
    assert {(e["judge_score"], e["remarks"]) for e in result["entities"]} == {(1.0, "auto-approved")}
    assert (result["judge_method"], server.calls_of("judge")) == ("auto_approved", [])
