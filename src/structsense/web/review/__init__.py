"""The review page, and the local service behind it."""
