# What `graph build` runs on when no config is given. It names no model, so it uses the embedded one.
agent_config:
  extractor_agent:
    role: You turn a text into the facts of a knowledge graph.

  alignment_agent:
    role: You curate ontology annotations.

task_config:
  extraction_task:
    description: >-
      State each fact once. Head and tail are short names, never pronouns.
      The relation is a short verb phrase, and a type is a general noun.
    agent_id: extractor_agent

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent
