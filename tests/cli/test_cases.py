import json
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from results import RELATIONS, result_of
from samples import plain_config
from scripted import failure

from structsense.cli.main import main
from structsense.decisions.listing import forget_decisions
from structsense.review.walking import review_result

GOLD = [
    {
        "sentence": "Astrocytes fill the amygdala.",
        "entity_list": [{"name": "Astrocytes", "type": "cell type"}],
    },
    {
        "sentence": "The mouse has\x1b[2J a cerebellum.",
        "entity_list": [{"name": "mouse", "type": "cell type"}, {"name": "cerebellum", "type": "species"}],
    },
]


def cases(*arguments, status=0):
    done = CliRunner().invoke(main, ["cases", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def exported(*arguments):
    return [json.loads(line) for line in cases("export", *arguments).stdout.splitlines()]


@pytest.fixture
def gold():
    Path("gold.json").write_text(json.dumps(GOLD))
    return "gold.json"


def test_add_list_show_and_remove(gold):
    assert "2 correct for entities" in cases("add", gold).stdout
    cases("add", gold)
    listed = cases("list").stdout
    assert [line.split()[:4] for line in listed.splitlines()] == [
        ["1", "entities", "correct", "Astrocytes"],
        ["2", "entities", "correct", "The"],
    ]
    shown = cases("show", 2).stdout
    assert 'the mention is "mouse"' in shown
    assert "\x1b" not in listed + shown
    assert "has no case 9" in cases("remove", 1, 9, status=2).stderr
    cases("remove", 1)
    assert len(exported()) == 1
    assert "Give either" in cases("remove", status=2).stderr
    cases("remove", "--origin", gold)
    assert exported() == []


@pytest.mark.parametrize("encoding, ending", [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", "\r")])
def test_an_export_adds_the_same_cases_to_another_collection(gold, encoding, ending):
    cases("add", gold)
    Path("cases.jsonl").write_bytes(cases("export").stdout.replace("\n", ending).encode(encoding))
    cases("add", "cases.jsonl", "--collection", "Copy")
    assert exported("--collection", "copy") == exported() != []
    assert "copy: 2 correct for entities" in cases("list", "--collections").stdout


@pytest.mark.parametrize(
    "change, message",
    [
        ({"case_format_version": 2}, "newer release"),
        ({"answer": {"entities": [{"entity": "Astrocytes", "label": " "}]}}, "answer.entities.0.label"),
        ({"text": "Other words."}, "'Astrocytes' is not in the case's text"),
        ({"answer": {"entities": ["x"]}}, "line 1 is not a case (answer.entities.0"),
    ],
)
def test_a_bad_file_is_refused_and_adds_nothing(gold, change, message):
    cases("add", gold)
    Path("cases.jsonl").write_text(json.dumps(exported()[0] | change))
    assert message in cases("add", gold, "cases.jsonl", "--collection", "new", status=1).stderr
    assert exported("--collection", "new") == []


def test_a_long_document_becomes_passages_with_their_own_mentions():
    text = " ".join(f"Sample {number} was taken from region R{number} of the brain." for number in range(60))
    spans = [
        {"start": (at := text.index(f"R{n} ")), "end": at + len(f"R{n}"), "label": "region"}
        for n in range(60)
    ]
    Path("gold.json").write_text(json.dumps({"text": text, "entities": spans}))
    cases("add", "gold.json")
    passages = exported()
    assert max(len(case["text"]) for case in passages) <= 500
    assert [e["entity"] for case in passages for e in case["answer"]["entities"]] == [
        f"R{n}" for n in range(60)
    ]


def test_relations_are_a_task_of_their_own():
    relation = {"head": "Ada", "relation": "born in", "tail": "London"}
    Path("gold.json").write_text(
        json.dumps([{"sentence": "Ada was born in London.", "relation_list": [relation]}])
    )
    cases("add", "gold.json")
    [case] = exported()
    assert case["task"] == "relations"
    assert case["answer"]["relations"][0].items() >= relation.items()


def test_a_configs_mistakes_on_the_gold_become_bad_cases(gold, server):
    Path("config.yaml").write_text(yaml.safe_dump(plain_config(), sort_keys=False))
    cases("add", gold, "--config", "config.yaml", "--base_url", server.url)
    assert all(call.prompt.count(call.material) == 1 for call in server.calls)
    [bad] = exported("--kind", "bad")
    assert bad["notes"] == ['"mouse" is cell type here, not SPECIES.', '"cerebellum" (species) was missed.']


def test_a_config_for_another_task_makes_no_bad_cases_and_loses_none(gold, server):
    model = ("--model", "m", "--base_url", server.url)
    cases("add", gold, *model)
    before = exported("--kind", "bad")
    assert "extracts relations" in cases("add", gold, "--config", "relations", *model, status=2).stderr
    assert exported("--kind", "bad") == before != []


def test_a_failed_call_is_no_mistake(gold, server):
    server.scripts["extraction"] = failure(400, "broken")
    done = cases("add", gold, "--model", "m", "--base_url", server.url, status=3)
    assert "2 cases could not be tried" in done.stderr
    assert [case["mistake"] for case in exported()] == [None, None]


@pytest.mark.parametrize("given", ["results/one.json", "results"])
def test_a_reviewed_result_gives_its_reviews_cases_and_no_others(given):
    Path("results").mkdir()
    Path("results/one.json").write_text(json.dumps(result_of(RELATIONS, "relations")))
    review_result("results/one.json", lambda item, session: "accept")
    made = exported()
    assert "2 correct for relations." in cases("add", given).stdout
    cases("add", given, "--collection", "other")
    assert exported() == exported("--collection", "other") == made
    forget_decisions(["all"], "other")
    assert exported("--collection", "other") == []


def test_a_case_that_two_files_give_is_shown_once(gold, run, server):
    cases("add", gold)
    Path("cases.jsonl").write_text(cases("export").stdout)
    cases("add", "cases.jsonl")
    run()
    [call] = server.calls_of("extraction")
    assert [call.prompt.count(row["sentence"]) for row in GOLD] == [1, 1]


def test_gold_names_are_found_in_a_passage_only_as_whole_words():
    text = "NO binds iron. " + "Nothing is said here. " * 50 + "NOTCH needs iron."
    row = {
        "sentence": text,
        "entity_list": [{"name": "NO", "type": "chemical"}],
        "relation_list": [{"head": "NO", "relation": "binds", "tail": "iron"}],
    }
    Path("gold.json").write_text(json.dumps([row]))
    cases("add", "gold.json")
    assert [case["text"][:8] for case in exported() if case["answer"][case["task"]]] == ["NO binds"] * 2


def test_exported_relations_of_another_shape_break_no_run(run, server):
    answer = {"relations": [{"source": "Ada"}, "Ada"]}
    line = {"case_format_version": 1, "task": "relations", "text": "Ada left.", "answer": answer}
    Path("cases.jsonl").write_text(json.dumps(line))
    cases("add", "cases.jsonl", "--model", "m", "--base_url", server.url, status=2)
    server.scripts["extraction"] = RELATIONS
    assert len(run(schema="relations", relation_types="alters")["relations"]) == 2
