# Events and their arguments. Add `event_types` and `roles` to the extraction task to allow only those.
agent_config:
  extractor_agent:
    role: You index reports by what happened in them.
    goal: Find each event that {input_text} reports.
    backstory: You tie every event to the word that names it.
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
    description: Extract the events, with who and what took part, where and when.
    agent_id: extractor_agent
    schema: events

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check that the passage reports each event with those arguments.
    agent_id: judge_agent
