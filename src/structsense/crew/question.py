"""What a stage asks, in a form that serves a direct call and a CrewAI agent alike."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from structsense.config.placeholders import with_pointers
from structsense.config.stages import Stage
from structsense.llm.request import JsonSchema, Message, Reply, Request
from structsense.schemas.schema import Example


@dataclass(frozen=True)
class Question(Generic[Reply]):
    rules: str
    """Ours, after the user's own words. The same for every call of a stage, so that providers can cache it."""
    material: str
    parse: Callable[[str], Reply]
    schema: JsonSchema | None
    examples: Sequence[Example] = ()
    reply_tokens: int = 2000
    is_divisible: bool = False
    wants_chance: bool = False
    sample: int = 0
    temperature: float | None = None


def direct_request(stage: Stage, question: Question[Reply]) -> Request[Reply]:
    messages = [Message(role="system", content=system_prompt(stage, question.rules))]
    for example in question.examples:
        messages.append(Message(role="user", content=example.text.strip()))
        messages.append(Message(role="assistant", content=as_json(example.reply)))
    messages.append(Message(role="user", content=question.material))
    return Request(
        stage.key,
        messages,
        question.parse,
        question.schema,
        reply_tokens=question.reply_tokens,
        is_divisible=question.is_divisible,
        wants_chance=question.wants_chance,
        sample=question.sample,
        temperature=question.temperature,
    )


def system_prompt(stage: Stage, rules: str) -> str:
    agent, task = stage.agent, stage.task
    own = (agent.role, agent.goal, agent.backstory, task.description, task.expected_output)
    return "\n".join([*filter(None, map(with_pointers, own)), "", rules]).strip()


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
