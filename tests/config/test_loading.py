from pathlib import Path

import pytest
import yaml
from samples import plain_config

from structsense.config.loading import load_config
from structsense.errors import ConfigError

CLEAN = yaml.safe_dump(plain_config(), sort_keys=False)


def load(text, **options):
    Path("my.yaml").write_text(text, **options)
    return load_config("my.yaml", "my.yaml", "my.yaml").spec


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("task_config", "tasks_config", "tasks_config: unknown key. Did you mean 'task_config'"),
        ("backstory:", "backstroy:", "agent_config.extractor_agent.backstroy: .* 'backstory'"),
        ("model:", "modle:", "agent_config.extractor_agent.llm.modle: .* 'model'"),
        ("agent_id: judge_agent", "agent_id: judge", "task_config.judge_task.agent_id: .* 'judge_agent'"),
        ("judge_task", "judge_tsk", "task_config.judge_tsk: .* 'judge_task'"),
        ("{input_text}", "{input_txt}", "task_config.extraction_task.description: .* {input_text}"),
        ("    role: role of judge_agent\n", "", "agent_config.judge_agent.role: this key is missing"),
    ],
)
def test_a_typo_gets_the_file_the_key_and_the_nearest_name(right, wrong, message):
    with pytest.raises(ConfigError, match=f"my.yaml: {message}"):
        load(CLEAN.replace(right, wrong))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a: 1\n\tapi_key: secret", "line 2"),
        (CLEAN + "task_config: {}", "repeats a key"),
        ("a: " + "[" * 5000, "not valid YAML"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "200,000 values",
        ),
    ],
    ids=["empty", "tab", "repeat", "deep", "bomb"],
)
def test_a_broken_file_is_refused_without_quoting_it(text, message):
    with pytest.raises(ConfigError, match=message) as raised:
        load(text)
    assert "secret" not in str(raised.value)


def test_a_file_saved_by_windows_reads_the_same():
    assert load(CLEAN, encoding="utf-16", newline="\r\n") == load(CLEAN, encoding="utf-8-sig") == load(CLEAN)


def test_keys_of_older_configs_are_passed_over(caplog):
    older = (
        CLEAN.replace("    goal:", "    output_variable: x\n    goal:")
        + "    Resource: y\nknowledge_config: {}\n"
    )
    assert load(older) == load(CLEAN)
    assert caplog.messages == ["The config key task_config.humanfeedback_task.Resource has no effect."]


def test_sections_may_come_as_dicts_or_as_files_of_their_own():
    raw = plain_config()
    Path("tasks.yml").write_text(yaml.safe_dump(raw["task_config"], sort_keys=False))
    assert load_config(raw["agent_config"], "tasks.yml", {}).spec == load(CLEAN)


def test_a_template_is_found_by_name_or_file_name():
    assert load_config("ner", "ner-config.yaml", None).spec.task_config["extraction_task"].labels
    with pytest.raises(ConfigError, match="Did you mean 'relations'"):
        load_config("relation", "relation", None)
