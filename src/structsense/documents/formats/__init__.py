"""One reader a format, each from bytes to a Document. `read` imports one only when it is needed."""
