"""One endpoint over the wire: its dialect, its retries, and what it has refused so far."""

import asyncio
import os
import random
import ssl
from functools import cache
from pathlib import Path
from typing import Any

import httpx
import openai

from structsense.errors import AccessError, ModelError, StructSenseError
from structsense.llm.endpoints import KEY_VARIABLES, Endpoint
from structsense.llm.failures import Failure, failure_in
from structsense.llm.reply_schemas import is_strict, portable
from structsense.llm.request import JsonSchema, TooBig

ATTEMPTS = 6
FIRST_WAIT = 1.0
LONGEST_WAIT = 120.0
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_ESSENTIAL = ("model", "messages", "response_format")


@cache
def _tls(*_trusted: str | None) -> ssl.SSLContext:
    """Loading the certificates takes longer than all the rest of a short run."""
    return httpx.create_ssl_context()


class Connection:
    def __init__(self, endpoint: Endpoint, home: Path | None, timeout: float, concurrency: int) -> None:
        self.endpoint = endpoint
        self._timeout = None if endpoint.provider == "local" else timeout
        self._slots = asyncio.Semaphore(concurrency)
        self._formats = ["json_schema", "json_object"]
        self._refused: set[str] = set()
        self._has_answered = False
        self._stopped: AccessError | None = None
        transport = None
        if endpoint.provider == "local":
            from structsense.llm.embedded.transport import LocalTransport

            transport = LocalTransport(endpoint.model, home)
        self._api = openai.AsyncOpenAI(
            base_url=endpoint.base_url,
            api_key=endpoint.api_key or "none",
            max_retries=0,
            timeout=httpx.Timeout(None, connect=15),
            http_client=httpx.AsyncClient(
                transport=transport,
                verify=_tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
                limits=httpx.Limits(max_connections=None),
                event_hooks={"request": [] if endpoint.host == "api.openai.com" else [self._strip_headers]},
            ),
        )

    async def _strip_headers(self, request: httpx.Request) -> None:
        """The SDK fills headers from the OPENAI_ variables, which are no other host's business."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self.endpoint.api_key:
            request.headers["Authorization"] = f"Bearer {self.endpoint.api_key}"

    async def close(self) -> None:
        await self._api.close()

    async def post(self, path: str, body: dict[str, Any], schema: JsonSchema | None = None) -> dict[str, Any]:
        """Send a request until it is answered or hopeless. A wait keeps its slot, which eases the load."""
        async with self._slots:
            attempt = 0
            while True:
                if self._stopped:
                    raise AccessError(str(self._stopped))
                sent = self._in_dialect(body, schema)
                outcome = await self._send(path, sent)
                if not isinstance(outcome, Failure):
                    self._has_answered = True
                    return outcome
                if not self._learn(outcome, sent):
                    attempt += 1
                    await asyncio.sleep(self._wait_after(outcome, attempt))

    async def _send(self, path: str, body: dict[str, Any]) -> dict[str, Any] | Failure:
        try:
            call = self._api.post(path, body=body, cast_to=httpx.Response)
            response = await asyncio.wait_for(call, self._timeout)
        except openai.APIStatusError as error:
            response = error.response
        except asyncio.TimeoutError:
            return Failure(408, f"no reply in {self._timeout:g} s (STRUCTSENSE_TIMEOUT allows more)")
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, StructSenseError):
                raise error.__cause__ from None
            unreached = isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout)
            return Failure(0 if unreached else 502, str(error.__cause__) or "the connection failed")
        try:
            content = response.json()
        except ValueError:
            content = response.text
        failure = failure_in(response.status_code, response.headers, content)
        return failure or (content if isinstance(content, dict) else Failure(502, "the response is not JSON"))

    def _in_dialect(self, body: dict[str, Any], schema: JsonSchema | None) -> dict[str, Any]:
        body = dict(body)
        if "max_tokens" in body and (self.endpoint.host == "api.openai.com" or "max_tokens" in self._refused):
            body["max_completion_tokens"] = body.pop("max_tokens")
        if schema is not None and self._formats:
            body["response_format"] = {"type": self._formats[0]}
            if self._formats[0] == "json_schema":
                schema = schema if self.endpoint.provider == "local" else portable(schema)
                body["response_format"]["json_schema"] = {
                    "name": "reply",
                    "schema": schema,
                    "strict": is_strict(schema),
                }
        return {name: value for name, value in body.items() if name not in self._refused}

    def _learn(self, failure: Failure, sent: dict[str, Any]) -> bool:
        """Give up a parameter or a reply format that the endpoint refuses. Say whether there was one."""
        if failure.is_overflow:
            return False
        if failure.status in (400, 422) and failure.parameter in sent and failure.parameter not in _ESSENTIAL:
            self._refused.add(failure.parameter)
            return True
        if failure.blames_format and "response_format" in sent:
            self._formats = [kind for kind in self._formats if kind != sent["response_format"]["type"]]
            return True
        return False

    def _wait_after(self, failure: Failure, attempt: int) -> float:
        """Return the seconds to wait before the next attempt, or raise if there is to be none."""
        message = (
            failure.message.replace(self.endpoint.api_key, "***")
            if self.endpoint.api_key
            else failure.message
        )
        said = f"{self.endpoint.name}: {f'HTTP {failure.status}, ' if failure.status else ''}{message[:400]}"
        if failure.is_overflow:
            raise TooBig(said)
        if advice := self._lasting_cause(failure, attempt):
            self._stopped = AccessError(f"{said.rstrip('.')}. {advice}")
            raise self._stopped
        wait = failure.retry_after
        if wait is None:
            wait = FIRST_WAIT * 2 ** (attempt - 1) * random.uniform(0.75, 1)
        if not failure.is_transient or attempt == ATTEMPTS or not wait <= LONGEST_WAIT:
            raise ModelError(said)
        return max(wait, 0)

    def _lasting_cause(self, failure: Failure, attempt: int) -> str | None:
        """Return advice if every other call would fail in the same way."""
        if failure.status == 401:
            variable = KEY_VARIABLES.get(self.endpoint.provider)
            source = f"--api_key or {variable}" if variable and self.endpoint.api_key else "--api_key"
            return f"Give a valid key with {source}, or use --model local."
        if failure.is_unpaid:
            return "Add credit or raise the key's limit, then run the same command again."
        if failure.status == 404 or 300 <= failure.status < 400:
            return "Check the model's name and the base_url."
        if failure.status == 0 and attempt > 1 and not self._has_answered:
            return "Start the server or correct the base_url, or use --model local."
        return None
