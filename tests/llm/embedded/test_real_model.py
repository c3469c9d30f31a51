import asyncio
import json
import math

import pytest

pytestmark = pytest.mark.real_model

CITY = {"properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture(scope="module")
def model(open_model, tmp_path_factory):
    return open_model("local/HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path_factory.mktemp("real"))


def test_the_converted_model_knows_things(model):
    choice = asyncio.run(model.choice("What is the capital of France?", logprobs=True))
    assert choice["message"]["content"].startswith("The capital of France is Paris")
    [paris, *_] = (entry for entry in choice["logprobs"]["content"] if entry["token"] == " Paris")
    assert 0.5 < math.exp(paris["logprob"]) < 1


def test_a_schema_leaves_a_fitting_reply_as_it_is(model):
    messages = [
        {"role": "user", "content": "We met in Rome last May."},
        {"role": "assistant", "content": json.dumps({"city": "Rome"})},
        {"role": "user", "content": "We met in Lisbon last June."},
    ]
    constrained = asyncio.run(model.text(schema=CITY, messages=messages))
    assert constrained.startswith('{"city": "')
    assert constrained == asyncio.run(model.text(messages=messages))


def test_temperature_zero_repeats_alone_and_in_a_batch(model):
    # Clear-cut questions: rounding differs between kernels, and can settle a near tie either way.
    prompts = [f"What is the capital of {country}?" for country in ("Italy", "Japan", "Spain", "Egypt")]

    async def together():
        return await asyncio.gather(*(model.text(prompt, max_tokens=6) for prompt in prompts))

    assert asyncio.run(together()) == [asyncio.run(model.text(prompt, max_tokens=6)) for prompt in prompts]
