"""Placeholders such as `{input_text}` become pointers: what they name is sent once, after the fixed prompt."""

import re
from collections.abc import Iterator

from structsense.suggestions import nearest

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_TEXT, _ITEMS, _FEEDBACK = "the given text", "the given items", "the reviewer's feedback"
_POINTERS = {
    "input_text": _TEXT,
    "literature": _TEXT,
    "original_text": _TEXT,
    "source_text": _TEXT,
    "extracted_structured_information": _ITEMS,
    "aligned_structured_information": _ITEMS,
    "judged_structured_information_with_human_feedback": _ITEMS,
    "extraction_results": _ITEMS,
    "user_feedback_text": _FEEDBACK,
    "modification_context": _FEEDBACK,
    "compression_applied": "false",
    "extraction_confidence": "unknown",
    "extraction_metadata": "none",
    "alignment_confidence": "unknown",
    "judge_confidence": "unknown",
}


def with_pointers(text: str) -> str:
    return _PLACEHOLDER.sub(lambda match: _POINTERS.get(match[1], match[0]), text).strip()


def mistyped_placeholders(text: str) -> Iterator[tuple[str, str]]:
    """Yield near misses with the name that was meant. Any other word in braces is literal text."""
    for name in _PLACEHOLDER.findall(text):
        if name not in _POINTERS and (guess := nearest(name, _POINTERS, 0.8)):
            yield name, guess
