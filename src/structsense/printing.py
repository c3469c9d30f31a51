"""Users' and models' text on a terminal."""


def clean(text: str) -> str:
    """Blank the control characters, by which a document's text could drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
