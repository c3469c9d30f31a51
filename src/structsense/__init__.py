"""Turn papers into structured facts, each traced to a quote and a page."""
