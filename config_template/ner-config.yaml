# Named entities in neuroscience papers. Use it by name with `--config ner`, or copy it and edit the labels.
agent_config:
  extractor_agent:
    role: You annotate neuroscience papers.
    goal: Find every named entity in {input_text}.
    backstory: You copy names exactly and never add one that the text lacks.
    llm: &llm
      model: openrouter/openai/gpt-4o-mini
      base_url: https://openrouter.ai/api/v1

  alignment_agent:
    role: You curate ontology annotations.
    goal: Give each term the concept that its author meant.
    backstory: You would rather leave a term unmapped than map it wrongly.
    llm: *llm

  judge_agent:
    role: You check annotations of neuroscience papers.
    goal: Tell right annotations from wrong ones.
    backstory: You go by the passage, and by what each label means.
    llm: *llm

  humanfeedback_agent:
    role: You edit annotations for a reviewer.
    goal: Make the corrections that the reviewer asks for, and no others.
    backstory: The reviewer has the last word.
    llm: *llm

task_config:
  extraction_task:
    description: Extract the named entities, and a few key terms that are not entities.
    agent_id: extractor_agent
    labels:
      BRAIN_REGION: a part of the brain, spinal cord or nerves
      ANATOMY: any other organ or tissue
      CELL_TYPE: a kind of cell
      SPECIES: an organism
      DISEASE: a disease or disorder
      GENE: a gene or protein
      CHEMICAL: a drug, transmitter or other compound
      METHOD: a technique, test or instrument
    examples:
      - text: >-
          In zebrafish, Purkinje cells of the cerebellum release GABA. We followed their activity with
          calcium imaging during motor learning.
        reply:
          entities:
            - {entity: zebrafish, label: SPECIES}
            - {entity: Purkinje cells, label: CELL_TYPE}
            - {entity: cerebellum, label: BRAIN_REGION}
            - {entity: GABA, label: CHEMICAL}
            - {entity: calcium imaging, label: METHOD}
          key_terms: [motor learning]
      - text: The two groups did not differ (p = 0.4), so their data were pooled in Figure 3.
        reply:
          entities: []
          key_terms: []
      - text: >-
          Mutations in LRRK2 cause Parkinson's disease, in which the substantia nigra loses dopaminergic neurons.
          Immunostaining showed alpha-synuclein in the retina of macaques given rotenone, a sign of protein aggregation.
        reply:
          entities:
            - {entity: LRRK2, label: GENE}
            - {entity: Parkinson's disease, label: DISEASE}
            - {entity: substantia nigra, label: BRAIN_REGION}
            - {entity: dopaminergic neurons, label: CELL_TYPE}
            - {entity: Immunostaining, label: METHOD}
            - {entity: alpha-synuclein, label: GENE}
            - {entity: retina, label: ANATOMY}
            - {entity: macaques, label: SPECIES}
            - {entity: rotenone, label: CHEMICAL}
          key_terms: [protein aggregation]

  alignment_task:
    description: Map each entity to an ontology concept.
    agent_id: alignment_agent
    # A label that is not listed searches the installed ontologies that suit its meaning.
    ontologies:
      BRAIN_REGION: UBERON
      ANATOMY: UBERON
      CELL_TYPE: CL
      SPECIES: NCBITaxon
      DISEASE: MONDO

  judge_task:
    description: Check that each entity is a whole name, and that its label and concept are right.
    agent_id: judge_agent

  # Runs only when ENABLE_HUMAN_FEEDBACK is true.
  humanfeedback_task:
    description: Apply {user_feedback_text}.
    agent_id: humanfeedback_agent
