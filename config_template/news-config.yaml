# A news report or announcement, from a web page or a file.
agent_config:
  extractor_agent:
    role: You work at a news archive.
    goal: Record what {input_text} reports.
    backstory: You spell names as the report does.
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
    description: Give the headline, date, a summary in one sentence, and the places, people and organisations.
    agent_id: extractor_agent
    schema: news

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check that the passage supports every value.
    agent_id: judge_agent
