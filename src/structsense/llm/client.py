"""Ask a model and get a validated reply, from the cache if it was ever given before."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from structsense.errors import ModelError
from structsense.llm.cache import ReplyCache, cache_key
from structsense.llm.endpoints import Endpoint
from structsense.llm.replies import strip_thinking
from structsense.llm.request import InvalidReply, Message, Reply, Request, TooBig, prompt_tokens
from structsense.llm.usage import Usage

if TYPE_CHECKING:
    from structsense.llm.connection import Connection

DEFAULT_TIMEOUT = 600.0
# Ollama's smallest default. Its /v1 interface can neither set nor report the window, and overflow is silent.
OLLAMA_WINDOW = 4096
# A hosted model that has less says so, and the work is then split.
HOSTED_WINDOW = 128_000
_CONCURRENCY = {"local": 4, "ollama": 2}


class Client:
    """Serves one event loop. Use it in `async with`."""

    def __init__(
        self,
        home: Path | None = None,
        *,
        use_cache: bool = True,
        max_workers: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.usage: defaultdict[str, Usage] = defaultdict(Usage)
        self._home, self._max_workers, self._timeout = home, max_workers, timeout
        self._cache = ReplyCache(home) if use_cache else None
        self._connections: dict[tuple[str, str, str | None], Connection] = {}

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *_error: object) -> None:
        for connection in self._connections.values():
            await connection.close()
        if self._cache:
            self._cache.close()

    def concurrency(self, endpoint: Endpoint) -> int:
        return self._max_workers or _CONCURRENCY.get(endpoint.provider, 16)

    def context_window(self, endpoint: Endpoint) -> int:
        if endpoint.context_window:
            return endpoint.context_window
        if endpoint.provider == "local":
            from structsense.llm.embedded.transport import context_window

            return context_window(endpoint.model, self._home)
        return OLLAMA_WINDOW if endpoint.provider == "ollama" else HOSTED_WINDOW

    async def ask(self, endpoint: Endpoint, request: Request[Reply]) -> Reply:
        """Return the parsed reply. An invalid one is asked for once more, with the complaint."""
        if request.temperature is not None:
            endpoint = replace(
                endpoint, parameters={**endpoint.parameters, "temperature": request.temperature}
            )
        parts = (request.messages, request.schema, request.stop, request.sample)
        key = _key(endpoint, *parts, *["logprobs"] * request.wants_logprobs)
        if self._cache and (kept := self._cache.get(key)) is not None:
            try:
                reply = request.parse(kept)
            except ModelError:
                pass  # kept by a version that asked less of a reply
            else:
                self.usage[request.purpose].cached_calls += 1
                return reply
        if self._cache and request.is_divisible and self._cache.get(f"{key}:divided"):
            raise TooBig("the work was too big for one call")
        try:
            text, reply = await self._valid_reply(endpoint, request)
        except TooBig:
            if self._cache and request.is_divisible:
                self._cache.put(f"{key}:divided", "yes")
            raise
        if self._cache:
            self._cache.put(key, text)
        return reply

    async def ask_with_logprobs(
        self, endpoint: Endpoint, request: Request[Reply]
    ) -> tuple[Reply, list[tuple[str, float]] | None]:
        """Return also each token of the reply with its log-probability, if the endpoint gives them."""

        def parse(kept: str) -> tuple[Reply, list[tuple[str, float]] | None]:
            text, tokens = json.loads(kept)
            return request.parse(text), [(token, logprob) for token, logprob in tokens] or None

        wrapped: Request[Any] = request
        reply: tuple[Reply, list[tuple[str, float]] | None] = await self.ask(
            endpoint, replace(wrapped, parse=parse, wants_logprobs=True)
        )
        return reply

    async def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        response = await self._connect(endpoint).post(
            "/embeddings", {"model": endpoint.model, "input": texts}
        )
        self.usage["embeddings"].add(_usage(endpoint, response))
        return [row["embedding"] for row in response["data"]]

    async def _valid_reply(self, endpoint: Endpoint, request: Request[Reply]) -> tuple[str, Reply]:
        text = await self._complete(endpoint, request, request.messages, constrain=not request.may_use_tools)
        try:
            return text, request.parse(text)
        except InvalidReply as error:
            *earlier, last = request.messages
            complaint = (
                f"\n\nAn earlier reply was refused: {error}. Reply only with JSON in the format asked for."
            )
            again = [*earlier, Message(role=last["role"], content=last["content"] + complaint)]
        text = await self._complete(endpoint, request, again, constrain=True)
        return text, request.parse(text)

    async def _complete(
        self, endpoint: Endpoint, request: Request[Any], messages: Sequence[Message], *, constrain: bool
    ) -> str:
        body = self._body(endpoint, request, messages)
        schema = request.schema if constrain else None
        response = await self._connect(endpoint).post("/chat/completions", body, schema)
        try:
            self.usage[request.purpose].add(usage := _usage(endpoint, response))
            if endpoint.provider == "ollama" and 0 < usage.input_tokens < prompt_tokens(messages) / 2 - 500:
                raise TooBig(f"{endpoint.name} read only part of the prompt; its context window is too small")
            if request.wants_logprobs:
                return json.dumps([_content(endpoint, response), _logprobs(response)])
            return _first_token(endpoint, response) if request.wants_chance else _content(endpoint, response)
        except (AttributeError, LookupError, TypeError):
            raise ModelError(f"{endpoint.name} sent a response that is not a chat completion") from None

    def _body(self, endpoint: Endpoint, request: Request[Any], messages: Sequence[Message]) -> dict[str, Any]:
        body: dict[str, Any] = {"model": endpoint.model, "messages": messages, "temperature": 0}
        if request.wants_chance or request.wants_logprobs:
            body["logprobs"] = True
        if request.stop:
            body["stop"] = request.stop
        if endpoint.provider == "local":
            body["max_tokens"] = request.reply_tokens
        elif endpoint.provider == "openrouter":
            body["plugins"] = [{"id": "context-compression", "enabled": False}]
        elif endpoint.provider == "ollama":
            room = self.context_window(endpoint) - prompt_tokens(messages)
            if room < 200:
                raise TooBig(
                    f"the prompt does not fit {endpoint.name}; "
                    "raise OLLAMA_CONTEXT_LENGTH on the server and pass --model_context_window"
                )
            body |= {"max_tokens": room, "reasoning_effort": "none"}
        return body | dict(endpoint.parameters)

    def _connect(self, endpoint: Endpoint) -> "Connection":
        from structsense.llm.connection import Connection  # openai takes most of a second to import

        key = (endpoint.base_url, endpoint.model, endpoint.api_key)
        if key not in self._connections:
            endpoint.require_key()
            self._connections[key] = Connection(
                endpoint, self._home, self._timeout, self.concurrency(endpoint)
            )
        return self._connections[key]


def _key(endpoint: Endpoint, *parts: Any) -> str:
    weights = Path(endpoint.model.removeprefix("local/")).expanduser()
    edition = weights.stat().st_mtime_ns if endpoint.provider == "local" and weights.is_file() else None
    return cache_key(endpoint.base_url, endpoint.model, edition, sorted(endpoint.parameters.items()), *parts)


def _usage(endpoint: Endpoint, response: dict[str, Any]) -> Usage:
    given = response.get("usage")
    reported = (
        {k: v for k, v in given.items() if isinstance(v, int | float)} if isinstance(given, dict) else {}
    )
    return Usage(
        calls=1,
        input_tokens=int(reported.get("prompt_tokens", 0)),
        output_tokens=int(reported.get("completion_tokens", 0)),
        cost=0.0 if endpoint.is_small else reported.get("cost"),
    )


def _logprobs(response: dict[str, Any]) -> list[tuple[str, float]]:
    given = (response["choices"][0].get("logprobs") or {}).get("content") or ()
    return [(entry["token"], entry["logprob"]) for entry in given]


def _first_token(endpoint: Endpoint, response: dict[str, Any]) -> str:
    if not (tokens := _logprobs(response)):
        raise ModelError(f"{endpoint.name} gives no log-probabilities")
    token, logprob = tokens[0]
    return f"{math.exp(logprob)} {token}"


def _content(endpoint: Endpoint, response: dict[str, Any]) -> str:
    choice = (response.get("choices") or [{}])[0]
    message = choice.get("message") or {}
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        raise ModelError(f"{endpoint.name} declined: {message.get('refusal') or 'content filter'}")
    if choice.get("finish_reason") == "length":
        advice = (
            "" if strip_thinking(content) else " before it began. Raise max_tokens, or lower reasoning_effort"
        )
        raise TooBig(f"the reply was cut off{advice}", strip_thinking(content))
    return str(content)
