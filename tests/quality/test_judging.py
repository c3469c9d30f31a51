import asyncio
import json
import math
import re

import pytest
from samples import ROOT, by_text, plain_config
from scripted import Http, completion

from structsense.crew.judge_measurements import Separation, keep_figures, known_figures
from structsense.errors import ConfigError
from structsense.gold.reading import read_gold
from structsense.gold.records import GoldDocument, GoldMention, GoldRelation
from structsense.llm.endpoints import resolve_endpoint
from structsense.ontology.embedded import EmbeddedMapper
from structsense.quality.judging import measure_judge
from structsense.quality.planting import plant_entities, plant_relations

GOLD = [
    GoldDocument(
        f"s{n}",
        f"Today Ann{n} left Town{n} early.",
        (GoldMention(f"Ann{n}", "person"), GoldMention(f"Town{n}", "city")),
        (GoldRelation(f"Ann{n}", "left", f"Town{n}"),),
    )
    for n in range(16)
]


@pytest.fixture
def measure(server, ontologies):
    return lambda **more: asyncio.run(measure_judge(GOLD, plain_config(), base_url=server.url, **more))


def knows_labels(call):
    is_right = {n: bool(re.search(r'Ann.*" person|Town.*" city', line)) for n, line in call.numbered.items()}
    return {"scores": [{"id": n, "score": 0.9 if right else 0.1} for n, right in is_right.items()]}


def test_each_planted_item_differs_from_the_right_one_in_one_way(ontologies):
    families = plant_entities(read_gold(ROOT / "example" / "gold.jsonl"), EmbeddedMapper(), 100, 0)

    def aspects(entity):
        return entity.label, entity.spans, entity.alignment and entity.alignment.lookup.matches[0].curie

    changed = {"right": [], "label": [0], "span": [1], "concept": [2], "near concept": [2]}
    for family in families:
        for fault, item in family.items.items():
            pairs = zip(aspects(item), aspects(family.items["right"]), strict=True)
            assert [n for n, (own, right) in enumerate(pairs) if own != right] == changed[fault]
            assert family.document.text[slice(*item.spans[0])] == item.text
    assert {fault for family in families for fault in family.items} == set(changed)


def test_a_planted_relation_is_never_one_of_the_gold():
    both = (
        GoldRelation("Ann", "met", "Bo"),
        GoldRelation("Bo", "met", "Ann"),
        GoldRelation("Ann", "paid", "Bo"),
    )
    families = plant_relations([GoldDocument("s", "Ann met and paid Bo.", (), both)], 10, 0)
    wrong = [item for family in families for fault, item in family.items.items() if fault != "right"]
    assert [[value.value for _, value in item.values()] for item in wrong] == [["Bo", "paid", "Ann"]] * 2


def test_a_judge_that_sees_labels_and_not_boundaries(measure, server, run):
    server.scripts["judge"] = knows_labels
    report = measure()
    entities, records = report.trials
    assert {fault: figure.auroc for fault, figure in entities.by_fault.items()} == {"label": 1, "span": 0.5}
    assert (entities.overall.auroc, entities.overall.items, records.overall.auroc) == (0.75, 32, 0.5)
    assert any("records is not kept" in note for note in report.notes)
    assert any("probabilities could not be measured" in note for note in report.notes)
    for call in server.calls_of("judge"):
        names = [re.search(r"(Ann|Town)\d+", line)[0] for line in call.numbered.values()]
        assert len(names) == len(set(names))
    assert run()["judge_informative"] == {"entities": True}


def test_a_judge_at_chance_is_no_longer_asked_and_drops_nothing(measure, server, run, home):
    assert run()["judge_informative"] == {"entities": None}
    measure()
    server.calls.clear()
    result = run(min_judge_score=0.95, no_cache=True)
    assert (result["judge_informative"], server.calls_of("judge")) == ({"entities": False}, [])
    assert [entity["judge_score"] for entity in result["entities"]] == [None] * 8
    assert "--min_judge_score removes none" in result["warnings"][0]
    assert "AUROC 0.50" in result["warnings"][0]
    assert by_text(run(model="openai/another"))["mouse"]["judge_score"] == 0.9
    [kept] = (home / "judges").iterdir()
    kept.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ConfigError, match="newer release"):
        run()


def test_probabilities_are_used_where_they_measure_better(measure, server, run):
    def answer(call):
        if not call.body.get("logprobs"):
            return None
        is_right = re.search(r'"Ann\d+" a person|"Town\d+" a city|^"\w+"$|"mouse"', call.material)
        token = {"token": "True" if is_right else "False", "logprob": math.log(0.9)}
        return Http(
            200, {"choices": [completion("").body["choices"][0] | {"logprobs": {"content": [token]}}]}
        )

    server.scripts["extraction"] = answer
    trials = [(t.method, t.overall.auroc, t.is_chosen) for t in measure().trials if t.kind == "entities"]
    assert trials == [("written scores", 0.5, False), ("probabilities", 1, True)]
    entities = by_text(run())
    assert (entities["mouse"]["judge_score"], entities["dentate gyrus"]["judge_score"]) == (0.9, 0.1)
    assert 'Does "mouse" refer to "Mus musculus"?' in [call.material for call in server.calls]


def test_what_we_ship_of_the_embedded_model_yields_to_the_users_measurement(home):
    def informative(model):
        figures = known_figures(resolve_endpoint(model, None, {}.get), home)
        return {kind: ways["probabilities"].is_informative for kind, ways in figures.items()}

    assert informative("local") == {"entities": True, "records": False}
    better = {"probabilities": Separation(auroc=0.8, interval=(0.7, 0.9), items=40)}
    keep_figures(resolve_endpoint("local", None, {}.get), home, {"records": better})
    assert informative("local/HuggingFaceTB/SmolLM2-1.7B-Instruct") == {"entities": True, "records": True}
