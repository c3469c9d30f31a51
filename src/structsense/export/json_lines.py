"""JSON Lines: the saved result itself, with a line for each member of its lists."""

from structsense.export.contents import Contents, as_json
from structsense.export.formats import Rendered

# JSON allows these unescaped, but `str.splitlines` and some editors end a line at them.
_LINE_ENDS = {"\x85": r"\u0085", "\u2028": r"\u2028", "\u2029": r"\u2029"}


def render_jsonl(contents: Contents) -> Rendered:
    lists = {key: value for key, value in contents.saved.items() if isinstance(value, list)}
    shared = {"document": contents.document.name, "partial": bool(contents.result.errors)}
    lines = [
        {"key": None, **shared, "item": contents.saved | {key: [] for key in lists}},
        *({"key": key, **shared, "item": item} for key, items in lists.items() for item in items),
    ]
    text = "".join(as_json(line) + "\n" for line in lines)
    for character, escaped in _LINE_ENDS.items():
        text = text.replace(character, escaped)
    return Rendered(text.encode())
