"""Elements whose text stays text: a string is escaped unless this module made it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from ...base.wording import printable


class Html(str):
    """Finished markup."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"

_VOID = frozenset({"input", "meta"})


def join(*parts: Content) -> Html:
    return Html("".join(map(_markup, parts)))


def tag(element: str, css: str = "", /, *children: Content, **attributes: str | int | bool | None) -> Html:
    """`css` is the class. `data_words` is written `data-words`; an attribute that is None or False is left out."""
    head = element + (f' class="{escape(css)}"' if css else "")
    for key, value in attributes.items():
        if value is not None and value is not False:
            head += " " + key.replace("_", "-") + ("" if value is True else f'="{escape(printable(str(value)))}"')
    return Html(f"<{head}>" if element in _VOID else f"<{head}>{join(*children)}</{element}>")


def lines(parts: Iterable[Content]) -> Html:
    """With a line break between the parts; one inside a user's text is spelled out, like any control character."""
    return Html("\n".join(map(_markup, parts)))


def prose(sentence: str) -> Html:
    """A sentence of binopt's own, with `commands` and --options set as code."""
    pieces = re.split(r"(`[\w .*-]+`|(?<![^ (])--[a-z-]+)", sentence)
    return join(tag("code", "option", piece.strip("`")) if at % 2 else piece for at, piece in enumerate(pieces))


def asset(element: str, source: str) -> Html:
    """One of binopt's own style sheets or scripts."""
    return Html(f"<{element}>{source}</{element}>")


def _markup(part: Content) -> str:
    if isinstance(part, str):
        return part if isinstance(part, Html) else escape(printable(part), quote=False)
    return "" if part is None else "".join(map(_markup, part))
