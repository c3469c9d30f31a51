"""The judge: a model reads each item beside its source passage and gives a score by number."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from structsense import progress
from structsense.config.stages import Stage
from structsense.crew import embedded_judge
from structsense.crew.listing import item_line, passage_of
from structsense.crew.question import Question
from structsense.crew.run import Run
from structsense.facts.findings import Entity, Item, Verdict
from structsense.facts.format import AUTO_APPROVED
from structsense.llm.numbered import answer_all, answers_by_id, in_batches, number_of, numbered_schema
from structsense.llm.replies import as_list, read_json
from structsense.llm.reply_schemas import INTEGER, STRING, array_of, object_of, outline
from structsense.llm.request import JsonSchema

BATCH = 60
SMALL_BATCH = 8
_SCORE: JsonSchema = {"type": "number"}
_TENTHS: JsonSchema = {"enum": [step / 10 for step in range(11)]}


@dataclass(frozen=True)
class _Case:
    """Items that are one thing to a judge, such as two spellings of an entity."""

    items: list[Item]
    passage: str
    line: str


async def judge(run: Run, stage: Stage) -> None:
    findings = run.findings
    if run.settings.skip_judge_llm:
        for item in findings.items:
            item.verdict = Verdict(1.0, AUTO_APPROVED)
        findings.methods |= {"judge_method": "auto_approved", "judge_llm_skipped": True}
        return
    cases = _cases(run)
    size = run.settings.downstream_chunk_size or (SMALL_BATCH if stage.endpoint.is_small else BATCH)
    room = min(run.room(stage, _RULES), run.settings.downstream_max_input_chars)
    by_chance = stage.endpoint.provider == "local" and stage.is_direct
    batches = in_batches(cases, 1 if by_chance else size, [len(c.passage) + len(c.line) for c in cases], room)

    async def ask(batch: Sequence[_Case]) -> dict[int, Verdict]:
        question = (
            embedded_judge.question(batch[0].items[0], batch[0].passage) if by_chance else _question(batch)
        )
        return await run.ask(stage, question)

    with progress.step("Judging", len(cases)) as advance:
        verdicts = await answer_all(batches, ask, advance)
    run.report_failures(stage, verdicts, "items have no score")
    for case, verdict in zip(cases, verdicts, strict=True):
        for item in case.items:
            item.verdict = verdict if isinstance(verdict, Verdict) else Verdict(None)
    findings.methods["judge_method"] = "direct_api" if stage.is_direct else "judge_agent"
    drop_low_scores(run, stage)


def drop_low_scores(run: Run, stage: Stage) -> None:
    if least := run.settings.min_judge_score:
        scored = ((item, item.verdict.score) for item in run.findings.items if item.verdict)
        low = {item: f"its score is below {least:g}" for item, s in scored if s is not None and s < least}
        run.findings.remove(stage.key, low)


def _cases(run: Run) -> list[_Case]:
    groups: dict[Hashable, list[Item]] = defaultdict(list)
    for item in run.findings.items:
        groups[item.meaning if isinstance(item, Entity) else item].append(item)
    return [
        _Case(items, passage_of(run.document, items[0]), item_line(items[0])) for items in groups.values()
    ]


def _schema(count: int) -> JsonSchema:
    scores = numbered_schema("scores", [{"score": _TENTHS}] * count, {"score": _SCORE})["properties"]
    remark = object_of(id=INTEGER, remark=STRING | {"maxLength": 200})
    return object_of(**scores, remarks=array_of(remark, maxItems=count))


_RULES = (
    "Score every numbered item against the passage above it, from 0 (wrong) to 1 (right). "
    'An ontology concept follows "=" where one was found; it must fit too. '
    "Add a short remark only where you find fault.\n"
    f"Reply only with JSON of this form: {outline(_schema(0))}"
)


def _question(cases: Sequence[_Case]) -> Question[dict[int, Verdict]]:
    lines, passage = [], None
    for number, case in enumerate(cases, 1):
        if case.passage != passage:
            lines.append(f"Passage: {(passage := case.passage)}")
        lines.append(f"{number}. {case.line}")
    return Question(
        _RULES,
        "\n".join(lines),
        lambda reply: _read(read_json(reply), len(cases)),
        _schema(len(cases)),
        reply_tokens=100 + 80 * len(cases),
        is_divisible=len(cases) > 1,
    )


def _read(reply: Any, count: int) -> dict[int, Verdict]:
    answers = answers_by_id(reply, "scores", count, lambda _number, answer: _score(answer) is not None)
    listed = as_list(reply.get("remarks")) if isinstance(reply, dict) else []
    remarks = {
        number_of(entry.get("id"), count): entry.get("remark") for entry in listed if isinstance(entry, dict)
    }
    verdicts = {}
    for number, answer in answers.items():
        remark = remarks.get(number) or answer.get("remark") or answer.get("remarks")
        verdicts[number] = Verdict(_score(answer), str(remark) if remark else None)
    return verdicts


def _score(answer: dict[str, Any]) -> float | None:
    try:
        score = float(str(answer.get("score", answer.get("judge_score"))))
    except ValueError:
        return None
    return score if 0 <= score <= 1 else None
