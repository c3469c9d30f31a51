# Relations between entities. Add `labels` and `relation_types` to the extraction task to allow only those.
agent_config:
  extractor_agent:
    role: You build knowledge bases from papers.
    goal: Find each relation that {input_text} states between two entities.
    backstory: You record what is stated, and not what you know from elsewhere.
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
    description: Extract the relations. Name each with a short verb phrase that reads from head to tail.
    agent_id: extractor_agent
    schema: relations

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check that the passage states each relation, in that direction.
    agent_id: judge_agent
