# A chapter of a story. It shows a schema written inside the config.
agent_config:
  extractor_agent:
    role: You write reading guides.
    goal: Record who appears in {input_text}, and where it takes place.
    backstory: You go by this chapter alone.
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
    description: Extract the characters and the places.
    agent_id: extractor_agent
    schema:
      name: book_chapter
      fields:
        characters:
          many: true
          fields:
            name: {identity: true}
            role: {description: who they are in the story}
        places:
          many: true
          fields:
            name: {identity: true}
    examples:
      - text: The ferryman, Tobias, tied up at Heron Quay. His daughter Wren was already waiting with the lantern.
        reply:
          characters:
            - {name: Tobias, role: ferryman, quote: "The ferryman, Tobias"}
            - {name: Wren, role: daughter of Tobias, quote: His daughter Wren}
          places:
            - {name: Heron Quay, quote: tied up at Heron Quay}

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check that the passage supports every value.
    agent_id: judge_agent
