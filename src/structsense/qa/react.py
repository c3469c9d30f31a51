"""Run an inquiry as a CrewAI agent. Import this through `import_with_crewai`.

CrewAI's loop asks for a step and calls the tool. The step itself is chosen under a schema, from a prompt of our
own, and reaches CrewAI as a line of ReAct text that names only the tool: CrewAI acts on words such as
"Final Answer:" wherever they stand, so no text of a passage, a user or a model passes through it.
"""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from crewai import Task
from crewai.events import crewai_event_bus
from crewai.tools import tool
from pydantic import PrivateAttr

from structsense.crew.agent_llm import LineLLM
from structsense.crew.agents import SafeAgent
from structsense.crew.flow import hush
from structsense.errors import ModelError
from structsense.qa.inquiry import Inquiry, Move

_MOST_TURNS = 1000
"""Out of reach. The inquiry keeps its own count, and CrewAI's limit would force an unchecked answer."""


class _StepLLM(LineLLM):
    _moves: AsyncIterator[Move] = PrivateAttr()
    _move: Move | None = PrivateAttr()
    _turn: int = PrivateAttr(0)
    _failure: Exception | None = PrivateAttr(None)

    def call(self, *_arguments: Any, **_options: Any) -> str:
        if self._move is None and self._failure is None:
            self._move = self._attempt(self._next())
        if self._move is None:
            return "Final Answer: done"
        self._turn += 1
        return f'Action: {self._move.step.action}\nAction Input: {{"turn": {self._turn}}}'

    def as_tool(self, name: str, inquiry: Inquiry) -> Any:
        def use(turn: int) -> str:
            """Carry out the step of this turn."""
            move, self._move = self._move, None
            if move:
                self._attempt(inquiry.carry_out(move))
            return f"Step {turn} is done."

        return tool(name)(use)

    async def _next(self) -> Move | None:
        return await anext(self._moves, None)

    def _attempt(self, work: Coroutine[Any, Any, Move | None]) -> Move | None:
        try:
            return self._line.call(work)
        except Exception as error:  # noqa: BLE001  (CrewAI would retry or swallow it; `drive` raises it)
            self._failure = error
            return None


async def drive(inquiry: Inquiry, first: Move, moves: AsyncIterator[Move]) -> None:
    llm = _StepLLM(model=inquiry.model.endpoint.model)
    llm.open(inquiry.model.client, inquiry.model.endpoint)
    llm._move, llm._moves = first, moves
    tools = [llm.as_tool(name, inquiry) for name in inquiry.config.tools]
    # The loop's own pool is not used: many questions at once would fill it, and their tools wait for it.
    pool, work = ThreadPoolExecutor(1), contextvars.copy_context().run
    try:
        await asyncio.get_running_loop().run_in_executor(pool, work, _execute, llm, tools)
    finally:
        llm.hang_up()
        pool.shutdown(wait=False)
    if llm._failure:
        raise llm._failure
    if llm._move:
        raise ModelError(f"CrewAI did not call the tool {llm._move.step.action}. Reinstall structsense-crew.")


def _execute(llm: _StepLLM, tools: list[Any]) -> None:
    hush()
    agent = SafeAgent(
        role="Answerer of questions",
        goal="Answer from the graph.",
        backstory="",
        llm=llm,
        tools=tools,
        max_iter=_MOST_TURNS,
        max_retry_limit=0,
        respect_context_window=False,
        cache=False,
    )
    agent.execute_task(Task(description="Answer the question.", expected_output="An answer.", agent=agent))
    crewai_event_bus.flush()  # its listeners must be done while the run keeps them quiet
