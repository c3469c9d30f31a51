"""Read-only Cypher on either store. `structsense.graph.cypher.query.run_cypher` is the way in."""
