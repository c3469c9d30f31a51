"""Characters that XML forbids and that terminals obey."""

import re

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")


def visible(text: str) -> str:
    """Put a symbol, such as ␛, in place of each control character. The length stays, and so do the offsets."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: chr(0x2400 + ord(match[0])) if match[0] < " " else "\ufffd", text)
