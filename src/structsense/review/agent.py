"""The feedback agent, asked about a saved result."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from structsense.app import StructSenseFlow
from structsense.crew.feedback import Proposal, propose_edits
from structsense.errors import ConfigError, ModelError
from structsense.facts.findings import Findings
from structsense.facts.reopening import OpenResult
from structsense.waiting import wait


def ask_agent(
    opened: OpenResult, feedback: str, options: Mapping[str, Any], env_file: str | Path | None
) -> tuple[list[Proposal], list[str]]:
    """Return the agent's edits, and the errors of the parts that it did not answer for."""
    given = {name: value for name, value in options.items() if value is not None}
    config = given.pop("config", None)
    # A run's reference list may hold items, and one that was skipped is not worth a call.
    has_read_all = not any(section.skipped for section in opened.result.document.sections)
    flow = _Flow(
        config,
        source_text=opened.document.text,
        schema=opened.schema.to_json(),
        env_file=env_file,
        include_references=has_read_all,
        **given,
    )
    return wait(flow.propose(opened, feedback))


class _Flow(StructSenseFlow):
    async def propose(self, opened: OpenResult, feedback: str) -> tuple[list[Proposal], list[str]]:
        stage = next(stage for stage in self._stages if stage.kind == "feedback")
        if not (self._settings.model or any(agent.llm for agent in self._config.spec.agent_config.values())):
            stage = replace(stage, endpoint=replace(stage.endpoint, model=_embedded_model(opened)))
        stage.endpoint.require_key()
        async with self._run([stage]) as run:
            found = opened.findings
            run.document, run.schema = opened.document, opened.schema
            run.findings = Findings(found.entities, found.key_terms, found.records)
            proposals = await propose_edits(run, stage, feedback)
        errors = [problem.error for problem in run.findings.errors]
        if errors and not proposals:
            raise ModelError(errors[0])
        return proposals, errors


def _embedded_model(opened: OpenResult) -> str:
    """With no model named, only one that the run used will do: any other would be a download that nobody asked for."""
    for model in opened.result.models.values():
        if model.partition("/")[0] == "local":
            return model
    raise ConfigError(
        "The feedback agent has no model. Start the review again with --model or --config, as for `extract`. "
        "--model local downloads the embedded one."
    )
