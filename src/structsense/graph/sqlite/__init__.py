"""A graph in a folder, with no server."""
