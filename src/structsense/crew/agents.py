"""Put a stage's question to a real CrewAI agent. Import this through `import_with_crewai`."""

import asyncio
import contextvars
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from crewai import Agent, Task

from structsense.config.placeholders import with_pointers
from structsense.config.stages import Stage
from structsense.crew.agent_llm import MATERIAL, AgentLLM
from structsense.crew.flow import hush
from structsense.crew.memory import open_memory
from structsense.crew.question import Question, as_json
from structsense.crew.run import Run
from structsense.errors import ModelError, StructSenseError
from structsense.llm.request import Reply
from structsense.tools.registry import build_tools


class Agents:
    """The agents of one run. CrewAI works in threads; their model calls come back to the run's one client."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._pools: dict[str, ThreadPoolExecutor] = {}
        self._memory = open_memory(run) if run.settings.enable_crew_memory else None

    def tools(self, stage: Stage) -> list[Any]:
        names = stage.agent.tools or (["concept_mapping"] if stage.kind == "alignment" else [])
        return build_tools(names, self._run.document, self._run.mapper, self._run.searched)

    async def ask(self, stage: Stage, question: Question[Reply]) -> Reply:
        tools = self.tools(stage)
        llm = AgentLLM.answering(self._run.client, stage, question, has_tools=bool(tools))
        workers = self._run.client.concurrency(stage.endpoint)
        pool = self._pools.get(stage.key) or self._pools.setdefault(stage.key, ThreadPoolExecutor(workers))
        work = contextvars.copy_context().run
        try:
            await asyncio.get_running_loop().run_in_executor(
                pool, work, self._execute, stage, question, llm, tools
            )
        finally:
            llm.hang_up()
        if not llm.answers:
            raise ModelError(
                f"the agent gave no answer in {self._run.settings.agent_max_iter} steps (agent_max_iter)"
            )
        answer: Reply = llm.answers[-1]
        return answer

    async def close(self) -> None:
        if self._memory:
            await asyncio.to_thread(self._memory.close)
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)

    def _execute(self, stage: Stage, question: Question[Any], llm: AgentLLM, tools: list[Any]) -> None:
        hush()
        settings = self._run.settings
        agent = SafeAgent(
            role=with_pointers(stage.agent.role),
            goal=with_pointers(stage.agent.goal),
            backstory=with_pointers(stage.agent.backstory),
            llm=llm,
            tools=tools,
            memory=self._memory,
            max_iter=settings.agent_max_iter,
            max_execution_time=settings.agent_max_execution_time,
            max_retry_limit=settings.agent_max_retry_limit,
            respect_context_window=False,  # CrewAI would summarise the text to make it fit
        )
        examples = [
            f"Example text: {e.text.strip()}\nExample answer: {as_json(e.reply)}" for e in question.examples
        ]
        task = Task(
            description="\n".join([with_pointers(stage.task.description), *examples]),
            expected_output=f"{with_pointers(stage.task.expected_output)}\n{question.rules}".strip()
            or "Your answer.",
            agent=agent,
        )
        try:
            agent.execute_task(task, context=MATERIAL)
        except TimeoutError:
            limit = settings.agent_max_execution_time
            raise ModelError(f"the agent took over {limit} s (agent_max_execution_time)") from None
        except Exception as error:
            failure: StructSenseError = llm.failure or ModelError(f"the agent failed: {error}")
            raise failure from error


class SafeAgent(Agent):
    def _use_trained_data(self, task_prompt: str) -> str:
        """CrewAI would unpickle a file from the working directory."""
        return task_prompt
