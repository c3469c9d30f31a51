"""The CrewAI Flow that chains the agents. Import it through `import_with_crewai`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from crewai.events import crewai_event_bus
from crewai.events.listeners.tracing.utils import set_suppress_tracing_messages
from crewai.flow.flow import Flow, listen, or_, router, start
from crewai_core.printer import set_suppress_console_output
from pydantic import BaseModel, PrivateAttr

from structsense.config.stages import Stage

Step = Callable[[Stage], Awaitable[bool]]
"""Runs a stage, and says whether to go on."""


class Position(BaseModel):
    """CrewAI copies the state at every step, so the findings stay out of it."""

    next: int = 0
    goes_on: bool = True


class PipelineFlow(Flow[Position]):
    """Extraction comes first. A router then sends the run to each further stage, in the config's order."""

    # A default Flow loads a LanceDB memory, which takes seconds and would ask OpenAI for embeddings.
    _skip_auto_memory: ClassVar[bool] = True
    _stages: Sequence[Stage] = PrivateAttr()
    _step: Step = PrivateAttr()

    @start()
    async def extract(self) -> None:
        await self._advance()

    @router(or_("extract", "align", "judge", "take_feedback", "run_custom_stage"))
    def choose_stage(self) -> str:
        is_over = not self.state.goes_on or self.state.next == len(self._stages)
        return "done" if is_over else self._stages[self.state.next].kind

    @listen("alignment")
    async def align(self) -> None:
        await self._advance()

    @listen("judging")
    async def judge(self) -> None:
        await self._advance()

    @listen("feedback")
    async def take_feedback(self) -> None:
        await self._advance()

    @listen("custom")
    async def run_custom_stage(self) -> None:
        await self._advance()

    async def _advance(self) -> None:
        self.state.goes_on = await self._step(self._stages[self.state.next])
        self.state.next += 1


def hush() -> None:
    """Stop CrewAI printing, in the current context only."""
    set_suppress_console_output(True)
    set_suppress_tracing_messages(True)


async def run_flow(stages: Sequence[Stage], step: Step) -> None:
    hush()
    flow = PipelineFlow(tracing=False, suppress_flow_events=True)
    flow._stages, flow._step = stages, step
    await flow.kickoff_async()
    await asyncio.to_thread(
        crewai_event_bus.flush
    )  # its listeners must be done while the run keeps them quiet
