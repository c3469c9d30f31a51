"""How the stages treat the embedded model, with the scripted server standing in for its runtime."""

import json
import math

import httpx
import pytest
from samples import SENTENCES, by_text, reasons
from scripted import Http


@pytest.fixture
def run_local(run, server, monkeypatch):
    class Forward(httpx.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            request.url = httpx.URL(f"{server.url}/chat/completions")
            return await super().handle_async_request(request)

    monkeypatch.setattr("structsense.llm.embedded.transport.LocalTransport", lambda *_: Forward())
    return lambda **more: run("ner", model="local", base_url=None, **more)


def asked(call):
    return call.body["response_format"]["json_schema"]["schema"]["properties"]["entities"]


def test_labels_are_asked_in_plain_words_and_returned_as_configured(run_local, server):
    proposals = [{"entity": "granule cells", "label": "cell type"}, {"entity": "synapses", "label": "other"}]
    server.scripts["extraction"] = {"entities": proposals}
    result = run_local(skip_stages=["judge_task"])
    assert asked(server.calls[0])["items"]["properties"]["label"]["enum"][-2:] == ["method", "other"]
    assert "CELL_TYPE" not in server.calls[0].prompt
    assert [entity["label"] for entity in result["entities"]] == ["CELL_TYPE"]
    assert reasons(result) == ["'other' is not one of the allowed values"]


def test_a_list_that_goes_round_in_a_circle_is_asked_again_sentence_by_sentence(run_local, server):
    def circle(call):
        return {"entities": server.answer(call)["entities"][:1] * asked(call)["maxItems"]}

    server.scripts["extraction"] = circle
    result = run_local(skip_stages=["judge_task"])
    assert set(SENTENCES) <= {call.material for call in server.calls}
    assert (list(by_text(result)), result["errors"]) == (["Astrocytes", "DG", "astrocytes"], [])


def test_the_score_is_the_probability_of_true(run_local, server):
    def answer(call):
        if not call.body.get("logprobs"):
            return None
        token = {"token": json.dumps('"mouse"' in call.material), "logprob": math.log(0.8)}
        return Http(200, {"choices": [{"finish_reason": "length", "logprobs": {"content": [token]}}]})

    server.scripts["extraction"] = answer
    entities = by_text(run_local())
    assert (entities["mouse"]["judge_score"], entities["DG"]["judge_score"]) == (0.8, 0.2)
    assert f'Passage: {SENTENCES[1]}\nIs "mouse" a species?' in [call.material for call in server.calls]
