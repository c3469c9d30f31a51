"""Review a saved result."""
