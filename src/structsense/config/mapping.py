"""The concept-mapping variables."""

from dataclasses import replace
from typing import Literal

from structsense.config.environment import Environment
from structsense.errors import ConfigError
from structsense.llm.endpoints import Endpoint, fits_a_header, is_web_address, resolve_endpoint
from structsense.ontology.records import MappingSettings

MAX_RESULTS = 20
MIN_TOKEN_LENGTH = 12


def mapping_settings(environment: Environment) -> MappingSettings:
    """Read the settings. No variable falls back to a model key: that would hand it to a mapping server."""
    default = MappingSettings()
    settings = MappingSettings(
        backend=_backend(environment),
        home=environment.home,
        url=_url(environment, "LOCAL_CONCEPT_MAPPING_URL"),
        api_key=_key(environment, "LOCAL_CONCEPT_MAPPING_API_KEY"),
        model=environment.text("LOCAL_CONCEPT_MAPPING_MODEL"),
        timeout=environment.number("LOCAL_CONCEPT_MAPPING_TIMEOUT", default.timeout, minimum=0.01),
        max_results=environment.integer("MAX_CONCEPT_MAPPING_RESULTS", default.max_results, minimum=1),
        bioportal_url=_url(environment, "BIOPORTAL_URL") or default.bioportal_url,
        bioportal_api_key=_key(environment, "BIOPORTAL_API_KEY"),
        bioportal_interval=environment.number(
            "BIOPORTAL_REQUEST_INTERVAL", default.bioportal_interval, minimum=0
        ),
        bioportal_backoff=environment.number(
            "BIOPORTAL_BACKOFF_AFTER_429", default.bioportal_backoff, minimum=0
        ),
        cache_size=environment.integer("CONCEPT_MAPPING_CACHE_SIZE", default.cache_size, minimum=0),
    )
    if settings.max_results > MAX_RESULTS:
        raise ConfigError(f"MAX_CONCEPT_MAPPING_RESULTS is {settings.max_results}; use 1 to {MAX_RESULTS}.")
    return settings


def reranking_endpoint(model: str, environment: Environment) -> Endpoint:
    """Find the re-ranking model. Given an OpenRouter key, a name like `openai/gpt-4o` is OpenRouter's."""
    if address := environment.text("LOCAL_CONCEPT_MAPPING_MODEL_URL"):
        return resolve_endpoint(model, address, environment.text, redirected=True)
    # This variable may instead be a mapping service's token, which OpenRouter must not be sent.
    own_key = environment.text("LOCAL_CONCEPT_MAPPING_API_KEY") or ""
    key = own_key if own_key.startswith("sk-or-") else environment.text("OPENROUTER_API_KEY")
    if key and model.partition("/")[0] not in ("local", "ollama", "ollama_chat"):
        return replace(resolve_endpoint(model, "https://openrouter.ai/api/v1", environment.text), api_key=key)
    return resolve_endpoint(model, None, environment.text)


def service_token(environment: Environment) -> str | None:
    """Return what `serve` asks its clients for."""
    token = _key(environment, "STRUCTSENSE_SERVE_TOKEN")
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise ConfigError(
            f"STRUCTSENSE_SERVE_TOKEN is easy to guess. Use at least {MIN_TOKEN_LENGTH} random characters."
        )
    return token


def _backend(environment: Environment) -> Literal["local", "bioportal"]:
    backend = (environment.text("CONCEPT_MAPPING_BACKEND") or "local").lower()
    if backend not in ("local", "bioportal"):
        raise ConfigError(f"CONCEPT_MAPPING_BACKEND is {backend!r}; use `local` or `bioportal`.")
    return "local" if backend == "local" else "bioportal"


def _url(environment: Environment, name: str) -> str | None:
    url = environment.text(name)
    if not url:
        return None
    if not is_web_address(url):
        raise ConfigError(f"{name} is not a web address; write it like http://localhost:8000.")
    return url.rstrip("/")


def _key(environment: Environment, name: str) -> str | None:
    key = environment.text(name)
    if key and not fits_a_header(key):
        raise ConfigError(f"{name} holds a line break or a character that is not ASCII; copy the key again.")
    return key
