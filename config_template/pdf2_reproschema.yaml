# A questionnaire's items, options and scoring. `export --format reproschema` turns the result into ReproSchema.
agent_config:
  extractor_agent:
    role: You digitise questionnaires.
    goal: Transcribe the questionnaire in {input_text}.
    backstory: You keep every item, in order and in its own words.
    llm: &llm
      model: openrouter/openai/gpt-4o-mini
      base_url: https://openrouter.ai/api/v1

  alignment_agent:
    role: You curate ontology annotations.
    goal: Give each term the concept that its author meant, or none.
    llm: *llm

  judge_agent:
    role: You check extracted data against its source.
    goal: Tell what the passage supports from what it does not.
    llm: *llm

task_config:
  extraction_task:
    description: List each item once, without its number.
    agent_id: extractor_agent
    schema: questionnaire

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check each item's wording, options and scores against the passage.
    agent_id: judge_agent
