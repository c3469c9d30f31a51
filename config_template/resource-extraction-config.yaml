# Tools, datasets, models and benchmarks. Use it by name with `--config resource-extraction`.
agent_config:
  extractor_agent:
    role: You catalogue research resources.
    goal: Find each tool, dataset, model and benchmark that {input_text} presents.
    backstory: You give every resource a record of its own, under the name that the text uses.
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
    description: Extract the resources. Leave a field empty unless the text fills it.
    agent_id: extractor_agent
    schema: resources
    labels: [Tool, Dataset, Model, Benchmark]
    examples:
      - text: >-
          We release SongSplit (https://example.org/songsplit), a program that cuts recordings of zebra finches into
          syllables. It was tested on Aviary-40, our collection of 40 hours of birdsong.
        reply:
          resources:
            - name: SongSplit
              type: Tool
              description: a program that cuts recordings of zebra finches into syllables
              category: audio segmentation
              target: Animal
              specific_target: zebra finches
              url: https://example.org/songsplit
              key_features: []
              performance: null
              model_architecture: null
              mentions: {datasets: [Aviary-40], benchmarks: [], related_models: [], related_papers: [], tools: []}
              quote: We release SongSplit
            - name: Aviary-40
              type: Dataset
              description: collection of 40 hours of birdsong
              category: null
              target: Animal
              specific_target: null
              url: null
              key_features: []
              performance: null
              model_architecture: null
              mentions: null
              quote: It was tested on Aviary-40

  alignment_task:
    description: Map each term to an ontology concept.
    agent_id: alignment_agent

  judge_task:
    description: Check that each record is a real resource, and that the passage supports its fields.
    agent_id: judge_agent
