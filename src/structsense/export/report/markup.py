"""HTML in which a plain string is always text."""

import html
from collections.abc import Iterable

from structsense.export.characters import visible


class Html(str):
    """Markup that `tag` made, which is not escaped again."""

    __slots__ = ()


def tag(name: str, /, *children: str | None, **attributes: str | float | None) -> Html:
    """`class_` gives `class` and `data_end` gives `data-end`. A child or an attribute that is None is left out."""
    written = "".join(
        [
            f' {key.rstrip("_").replace("_", "-")}="{_escaped(str(value))}"'
            for key, value in attributes.items()
            if value is not None
        ]
    )
    return Html(
        f"<{name}{written}>" if name in ("input", "meta") else f"<{name}{written}>{join(children)}</{name}>"
    )


def join(children: Iterable[str | None]) -> Html:
    return Html(
        "".join([child if isinstance(child, Html) else _escaped(child) for child in children if child])
    )


def _escaped(text: str) -> str:
    return text if text.isalnum() else html.escape(visible(text)).replace("\r", "&#13;")
