from pathlib import Path

import pytest
from qa_samples import QUESTION

from structsense.errors import ConfigError
from structsense.qa import ReActQAAgent
from structsense.qa.settings import QASettings, load_qa_config


def test_a_file_sets_the_model_settings_and_prompts_and_an_argument_beats_it(graph, server):
    Path("qa.yaml").write_text(
        f"llm: {{model: openai/mine, base_url: '{server.url}', temperature: 0.2}}\n"
        "settings: {top_p: 0.5, top_k: 1}\nprompts: {agent: Be brief.}\ntools: {finish: the end}\n"
    )
    answer = ReActQAAgent(graph, "qa.yaml", top_p=0.9, top_k=None).answer_question(QUESTION, classic=True)
    (call,) = server.calls
    assert [call.body[key] for key in ("model", "temperature", "top_p")] == ["mine", 0.2, 0.9]
    assert call.prompt.startswith("Be brief.\nTools:\n- finish: the end")
    assert len(answer.contexts) == 1


def test_a_new_text_keeps_the_examples_unless_they_are_replaced():
    prompts = load_qa_config({"prompts": {"read": "Read.", "plan": {"examples": []}}}, {}).prompts
    assert (prompts.read.text, prompts.read.examples[0].reply, prompts.plan.examples) == (
        "Read.",
        {"answer": "Aarhus"},
        [],
    )


@pytest.mark.parametrize(
    ("config", "arguments", "message"),
    [
        ({"setings": {}}, {}, "Did you mean 'settings'"),
        ({"prompts": {"reed": "x"}}, {}, "Did you mean 'read'"),
        ({"settings": [1]}, {}, "must be a mapping"),
        (None, {"max_iteration": 3}, "Did you mean 'max_iterations'"),
        (None, {"top_k": 0}, "top_k: Input should be greater"),
        ("absent.yaml", {}, "does not exist"),
    ],
)
def test_a_mistake_is_named(config, arguments, message):
    with pytest.raises(ConfigError, match=message):
        load_qa_config(config, arguments)


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "ask.md").read_text("utf-8")
    assert [name for name in QASettings.model_fields if f"`{name}`" not in manual] == []
