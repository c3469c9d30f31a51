"""One word with two labels, such as APC the gene and APC the disease: which use is which."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from structsense.config.stages import Stage
from structsense.crew.question import Question
from structsense.crew.run import Run
from structsense.documents.document import Span
from structsense.facts.findings import Entity, Findings
from structsense.facts.format import Problem
from structsense.facts.support import sentence_around
from structsense.llm.numbered import answer_all, answers_by_id, in_batches, numbered_schema
from structsense.llm.replies import read_json
from structsense.llm.reply_schemas import STRING, one_of, outline

_RULES = (
    "Each numbered line marks one use of a word in [[brackets]]. Choose the label that fits that use.\n"
    f"Reply only with JSON of this form: {outline(numbered_schema('senses', [], {'label': STRING}))}"
)

Use = tuple[Span, list[Entity]]


async def separate_senses(run: Run, stage: Stage, findings: Findings) -> None:
    """Give each occurrence that two entities claim to one of them. If the model fails, both keep it."""
    claims: dict[Span, list[Entity]] = defaultdict(list)
    for entity in findings.entities:
        for span in entity.spans:
            claims[span].append(entity)
    uses = sorted((use for use in claims.items() if len(use[1]) > 1), key=lambda use: use[0])
    if not uses:
        return
    choices = await answer_all(in_batches(uses, 40), lambda batch: run.ask(stage, _question(run, batch)))
    for (span, rivals), label in zip(uses, choices, strict=True):
        if isinstance(label, str):
            for entity in rivals:
                entity.spans = [own for own in entity.spans if own != span or entity.label == label]
        else:
            error = f"'{rivals[0].text}' keeps all its labels here: {label}"
            findings.errors.append(
                Problem(scope="chunk", stage=stage.key, error=error, start=span.start, end=span.end)
            )
    findings.remove(
        stage.key, {e: "every use of it has another label" for e in findings.entities if not e.spans}
    )


def _question(run: Run, uses: Sequence[Use]) -> Question[dict[int, str]]:
    text = run.document.text
    labels = [[entity.label for entity in rivals] for _, rivals in uses]
    lines = []
    for number, (span, _) in enumerate(uses, 1):
        start, end = sentence_around(run.document, span)
        marked = f"{text[start : span.start]}[[{text[span.start : span.end]}]]{text[span.end : end]}"
        lines.append(f"{number}. {' '.join(marked.split())} ({' or '.join(labels[number - 1])})")

    def is_offered(number: int, answer: dict[str, Any]) -> bool:
        return answer.get("label") in labels[number - 1]

    def parse(reply: str) -> dict[int, str]:
        answers = answers_by_id(read_json(reply), "senses", len(uses), is_offered)
        return {number: answer["label"] for number, answer in answers.items()}

    schema = numbered_schema("senses", [{"label": one_of(options)} for options in labels], {"label": STRING})
    return Question(_RULES, "\n".join(lines), parse, schema)
