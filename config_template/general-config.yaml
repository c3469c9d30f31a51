# What `--instruction` and `--schema` run on when no config is given. It names no model, so it uses the embedded one.
agent_config:
  extractor_agent:
    role: You turn documents into structured data.
    goal: Record what {input_text} says, and nothing that it does not.

  alignment_agent:
    role: You curate ontology annotations.

  judge_agent:
    role: You check extracted data against its source.

task_config:
  extraction_task:
    description: Read the whole text before you answer.
    agent_id: extractor_agent

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check that the passage supports every value.
    agent_id: judge_agent
