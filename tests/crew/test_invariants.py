"""What holds of a run, whichever of its calls fail."""

import itertools

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import SENTENCES, TEXT
from scripted import Http, completion, failure

FAULTS = [
    None,
    None,
    failure(403),
    completion("prose"),
    completion('{"a": [', "length"),
    Http(200, {"error": {"code": 400}}),
]
faults = st.lists(st.sampled_from(FAULTS), min_size=3, max_size=3)
_models = (f"model-{number}" for number in itertools.count())


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=20,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(extracting=faults, judging=faults)
def test_nothing_is_lost_invented_or_paid_for_twice(run, server, extracting, judging):
    def failing(chosen):
        def script(call):
            hit = (
                f for s, f in zip(SENTENCES, chosen, strict=True) if call.material in s or s in call.material
            )
            return next(filter(None, hit), None)

        return script

    options = {"chunk_size": 70, "downstream_chunk_size": 1, "model": next(_models)}
    extracting[0] = None  # a run that extracts nothing raises
    server.scripts = {"extraction": failing(extracting), "judge": failing(judging)}
    server.calls.clear()
    result = run(**options)

    unread = [
        TEXT[problem["start"] : problem["end"]] for problem in result["errors"] if problem["scope"] == "chunk"
    ]
    assert " ".join(unread) == " ".join(
        sentence for sentence, fault in zip(SENTENCES, extracting, strict=True) if fault
    )
    for entity in result["entities"]:
        first = next(e for e in result["entities"] if e["entity"].lower() == entity["entity"].lower())
        fault = judging[SENTENCES.index(first["occurrences"][0]["sentence"])]
        assert entity["judge_score"] == (None if fault else 0.9)
    assert any(p["stage"] == "judge_task" for p in result["errors"]) == any(
        e["judge_score"] is None for e in result["entities"]
    )

    answered = {call.prompt for call in server.calls if not server.scripts[call.stage](call)}
    server.scripts = {}
    server.calls.clear()
    assert run(**options)["errors"] == []
    assert not answered & {call.prompt for call in server.calls}
