"""Answer questions from the knowledge graph, with a quote for every claim."""
