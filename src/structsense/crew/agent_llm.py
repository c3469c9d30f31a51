"""The model as CrewAI sees it: a thin door, for its threads, to the run's one client."""

import asyncio
import logging
import re
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any, TypeVar

from crewai import BaseLLM
from crewai.hooks.dispatch import HookAborted
from pydantic import PrivateAttr

from structsense.config.stages import Stage
from structsense.crew.question import Question
from structsense.errors import AccessError, ModelError, StructSenseError
from structsense.llm.client import Client
from structsense.llm.endpoints import Endpoint
from structsense.llm.replies import strip_thinking
from structsense.llm.request import Message, Request, TooBig

T = TypeVar("T")

MATERIAL = "<<the material>>"
"""Stands for the document's text inside CrewAI, which fills in braces and downloads spreadsheet links."""
_FINAL = "Final Answer:"
_ACTION = re.compile(r"^\W*Action\W*:.*?Action Input\W*:.*?(?=\nObservation:|\Z)", re.S | re.M)
_FAILED = "the model call failed"

# The run reports the real error; CrewAI would log this stand-in as well.
logging.getLogger("crewai.flow.runtime").addFilter(lambda record: _FAILED not in record.getMessage())


class Line:
    """Runs coroutines on the event loop that it was made on, for callers in other threads."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._pending: set[Future[Any]] = set()
        self._is_open = True

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        if not self._is_open:
            work.close()
            raise CancelledError
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self._pending.add(future)
        try:
            return future.result()
        finally:
            self._pending.discard(future)

    def hang_up(self) -> None:
        self._is_open = False
        for future in list(self._pending):
            future.cancel()


class LineLLM(BaseLLM):
    """A model that answers on the event loop that it was opened on."""

    _client: Client = PrivateAttr()
    _endpoint: Endpoint = PrivateAttr()
    _line: Line = PrivateAttr()

    def open(self, client: Client, endpoint: Endpoint) -> Line:
        self._client, self._endpoint, self._line = client, endpoint, Line()
        return self._line

    def hang_up(self) -> None:
        self._line.hang_up()

    def get_context_window_size(self) -> int:
        return self._client.context_window(self._endpoint)

    def get_input_tokens_count(self, messages: Any, *_arguments: Any, **_options: Any) -> int:
        return len(str(messages)) // 4


class ClientLLM(LineLLM):
    _request: Callable[[list[Message]], Request[str]] = PrivateAttr()
    _failure: StructSenseError | None = PrivateAttr(None)

    def connect(
        self, client: Client, endpoint: Endpoint, request: Callable[[list[Message]], Request[str]]
    ) -> None:
        self.open(client, endpoint)
        self._request = request

    def call(self, messages: Any, *_arguments: Any, **_options: Any) -> str:
        turns = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        request = self._request([Message(role=turn["role"], content=turn["content"]) for turn in turns])
        try:
            return self._line.call(self._client.ask(self._endpoint, request))
        except CancelledError:
            raise HookAborted(_FAILED) from None
        except StructSenseError as error:
            self._failure = error
        # CrewAI reacts to words in an error, such as "429" and "context length", so it is told none of them.
        is_worth_retrying = isinstance(self._failure, ModelError) and not isinstance(
            self._failure, TooBig | AccessError
        )
        raise (RuntimeError if is_worth_retrying else HookAborted)(_FAILED)

    @property
    def failure(self) -> StructSenseError | None:
        return self._failure


class AgentLLM(ClientLLM):
    """Lets a tool call through, and holds a final answer to the same checks as a direct reply."""

    _answers: list[Any] = PrivateAttr(default_factory=list)

    @property
    def answers(self) -> list[Any]:
        return self._answers

    @classmethod
    def answering(
        cls, client: Client, stage: Stage, question: Question[Any], *, has_tools: bool
    ) -> "AgentLLM":
        llm = cls(model=stage.endpoint.model)

        def read(reply: str) -> str:
            reply = strip_thinking(reply)
            thought, marker, answer = reply.partition(_FINAL)
            if has_tools and (action := _ACTION.search(thought)):
                return thought[: action.end()]
            answer = answer if marker else reply
            llm.answers.append(question.parse(answer))
            return f"{_FINAL} {answer.strip()}"

        def request(turns: list[Message]) -> Request[str]:
            return Request(
                stage.key,
                [
                    Message(role=t["role"], content=t["content"].replace(MATERIAL, question.material, 1))
                    for t in turns
                ],
                read,
                question.schema,
                may_use_tools=has_tools,
                reply_tokens=question.reply_tokens,
                is_divisible=question.is_divisible,
                stop=["\nObservation:"] if has_tools else (),
                sample=question.sample,
                temperature=question.temperature,
            )

        llm.connect(client, stage.endpoint, request)
        return llm
