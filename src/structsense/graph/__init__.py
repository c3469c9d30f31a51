"""The knowledge graph. `structsense.graph.opening.open_graph` is the way in."""
