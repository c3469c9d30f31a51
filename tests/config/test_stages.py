import pytest
from samples import plain_config

from structsense.config.environment import Environment
from structsense.config.loading import load_config
from structsense.config.settings import resolve_settings
from structsense.config.stages import all_stages
from structsense.errors import ConfigError

OPENROUTER = "https://openrouter.ai/api/v1"
PROXY = "http://proxy.test/v1"
KEYS = Environment({"OPENROUTER_API_KEY": "router", "OPENAI_API_KEY": "openai"})


def endpoints(*llms, **arguments):
    raw = plain_config()
    for index, agent in enumerate(raw["agent_config"].values()):
        agent["llm"] = llms[min(index, len(llms) - 1)]
    stages = all_stages(load_config(raw, raw, raw), resolve_settings(arguments, KEYS), KEYS)
    return [(stage.endpoint.model, stage.endpoint.base_url, stage.endpoint.api_key) for stage in stages]


@pytest.mark.parametrize(
    ("llm", "arguments", "expected"),
    [
        ("openrouter/openai/gpt-4o", {}, ("openai/gpt-4o", OPENROUTER, "router")),
        ("openrouter/auto", {}, ("openrouter/auto", OPENROUTER, "router")),
        ({"model": "openai/gpt-4o", "base_url": OPENROUTER}, {}, ("openai/gpt-4o", OPENROUTER, "router")),
        ("gpt-4o", {"model": "openai/m", "base_url": PROXY}, ("m", PROXY, None)),
        ("gpt-4o", {}, ("gpt-4o", "https://api.openai.com/v1", "openai")),
        (
            {"model": "ollama/a:8b", "base_url": "http://localhost:11434/"},
            {"api_key": "k"},
            ("a:8b", "http://localhost:11434/v1", None),
        ),
        ({"model": "vendor/m", "base_url": PROXY}, {}, ("vendor/m", PROXY, None)),
        ({"model": "openrouter/a/b", "base_url": PROXY}, {}, ("a/b", PROXY, "router")),
        ({"model": "openrouter/a/b", "api_key": "own"}, {"base_url": PROXY}, ("a/b", PROXY, None)),
        ({"model": "m", "base_url": PROXY, "api_key": "own"}, {"model": "n"}, ("n", PROXY, "own")),
        ({"model": "m", "base_url": PROXY, "api_key": "own"}, {"api_key": "flag"}, ("m", PROXY, "flag")),
        (
            {"model": "m", "base_url": PROXY, "api_key": "own"},
            {"model": "openrouter/a/b"},
            ("a/b", OPENROUTER, "router"),
        ),
        (
            {"model": "openrouter/a/b", "base_url": OPENROUTER},
            {"model": "local"},
            ("local", "http://embedded/v1", None),
        ),
    ],
)
def test_each_model_has_its_address_and_only_its_own_key(llm, arguments, expected):
    assert set(endpoints(llm, **arguments)) == {expected}


def test_one_key_goes_to_one_host():
    found = endpoints({"model": "m", "base_url": PROXY}, "openrouter/a/b", "gpt-4o", api_key="flag")
    assert [key for _, _, key in found[:3]] == [None, "flag", "openai"]


@pytest.mark.parametrize(
    "llm",
    [
        "vendor/m",
        {"model": "m", "base_url": "localhost:8000"},
        {"model": "m", "base_url": "http://u:secret@h"},
    ],
)
def test_a_model_without_a_usable_address_is_refused(llm):
    with pytest.raises(ConfigError, match="base_url") as raised:
        endpoints(llm)
    assert "secret" not in str(raised.value)


def test_an_argument_beats_the_environment_which_beats_the_env_file(tmp_path, monkeypatch):
    lines = "AGENT_MAX_ITER=1\r\nexport agent_max_retry_limit=1\r\n"
    lines += "AGENT_MAX_EXECUTION_TIME=60   # seconds\r\nSKIP_JUDGE_LLM=True\r\n"
    (tmp_path / "vars").write_text(lines, encoding="utf-8-sig", newline="")
    monkeypatch.setenv("AGENT_MAX_ITER", "2")
    monkeypatch.setenv("SKIP_ALIGNMENT_LLM", "false")
    settings = resolve_settings(
        {"skip_judge_llm": False, "skip_alignment_llm": "auto"}, Environment.load(tmp_path / "vars")
    )
    assert (settings.agent_max_iter, settings.agent_max_retry_limit, settings.agent_max_execution_time) == (
        2,
        1,
        60,
    )
    assert (settings.skip_judge_llm, settings.skip_alignment_llm) == (False, True)


@pytest.mark.parametrize(
    ("name", "value"),
    [("SKIP_JUDGE_LLM", "ture"), ("AGENT_MAX_ITER", "many"), ("STRUCTSENSE_TIMEOUT", "nan")],
)
def test_a_bad_variable_is_named(name, value):
    with pytest.raises(ConfigError, match=name):
        resolve_settings({}, Environment({name: value}))
