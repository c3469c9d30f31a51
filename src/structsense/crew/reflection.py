"""The reflection agent: it settles the items that the readings disagree on, warned by similar past mistakes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from structsense.cases.records import Case
from structsense.config.specs import AgentSpec
from structsense.config.stages import Stage
from structsense.crew.listing import item_line
from structsense.crew.question import Question
from structsense.crew.run import Run
from structsense.errors import ModelError
from structsense.facts.findings import Item
from structsense.llm.numbered import answer_all, answers_by_id, in_batches, numbered_schema
from structsense.llm.replies import read_json
from structsense.llm.reply_schemas import outline

KEY = "reflection_agent"
BATCH = 40
_AGENT = AgentSpec(role="You check doubtful extractions, and do not repeat past mistakes.")
_KEEP = {"keep": {"type": "boolean"}}


@dataclass(frozen=True)
class Doubts:
    text: str
    items: Sequence[Item]
    mistakes: Sequence[Case]


async def reflect(run: Run, stage: Stage, doubts: Doubts) -> list[bool | ModelError]:
    """Say for each item whether to keep it. The agent has the extractor's model and task."""
    task = stage.task.model_copy(update={"expected_output": ""})
    agent = replace(stage, key=KEY, agent=_AGENT, task=task, is_direct=True)
    rules = [
        "Several readings of the text disagree on the numbered items. Keep an item only if the task asks for it "
        "and its wording, extent and type are right. Of rival items for the same words, keep at most one.",
        *(
            f"{option}: "
            + "; ".join(f"{name} ({meaning.strip()})" if meaning else name for name, meaning in types.items())
            for option, types in run.allowed_types(stage).items()
        ),
        f"Reply only with JSON of this form: {outline(numbered_schema('verdicts', [], _KEEP))}",
    ]
    return await answer_all(
        in_batches(doubts.items, BATCH),
        lambda batch: run.ask(agent, _question("\n".join(rules), replace(doubts, items=batch))),
    )


def _question(rules: str, doubts: Doubts) -> Question[dict[int, bool]]:
    count = len(doubts.items)
    warnings = [
        f"A past mistake, on the text: {' '.join(case.text.split())}\n{' '.join(case.notes)}"
        for case in doubts.mistakes
    ]
    listing = "\n".join(f"{number}. {item_line(item)}" for number, item in enumerate(doubts.items, 1))

    def is_answered(_number: int, answer: dict[str, Any]) -> bool:
        return isinstance(answer.get("keep"), bool)

    def parse(reply: str) -> dict[int, bool]:
        answers = answers_by_id(read_json(reply), "verdicts", count, is_answered)
        return {number: answer["keep"] for number, answer in answers.items()}

    return Question(
        rules,
        "\n\n".join([*warnings, f"Text:\n{doubts.text}", f"Items:\n{listing}"]),
        parse,
        numbered_schema("verdicts", [_KEEP] * count, _KEEP),
        reply_tokens=50 + 20 * count,
        is_divisible=count > 1,
    )
