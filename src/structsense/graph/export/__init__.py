"""A graph as GraphML, Turtle or an interactive page. `structsense.graph.export.formats` is the way in."""
