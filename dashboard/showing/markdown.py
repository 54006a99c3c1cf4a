"""A model's Markdown as HTML that can only be read: no raw HTML, no image, and links to other sites alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape
from pygments.util import ClassNotFound

from functionz.dashboard.showing import display

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_RENDERED_CHARS = 100_000
_SAFE_LINK = re.compile(r"(?i)https?://|mailto:")


def markdown(text: str) -> Markup:
    if len(text := display.shown(text)) > _RENDERED_CHARS:
        return Markup("<pre>{}</pre>").format(text)
    # Masked again, for a secret that Markdown's own escapes had spelled another way.
    return Markup(display.shown(_parser().render(text)))


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return bool(_SAFE_LINK.match(url))

    parser = Parser("js-default", {"html": False, "breaks": True, "highlight": _highlighted})
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    for cell in ("th_open", "td_open"):
        parser.add_render_rule(cell, _cell)
    return parser


def _highlighted(source: str, language: str, _: str) -> str:
    """As a plain `str`, since `Markup` would escape the tags that the renderer joins to it."""
    try:
        return str(display.code(source, language))
    except ClassNotFound:
        return str(escape(source))


def _image(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """A link to it, since fetching it would tell its host whatever the model put in its address."""
    image = tokens[index]
    return str(_opening(image.attrs["src"]) + escape(image.content or "Image") + Markup("</a>"))


def _link(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return str(_opening(tokens[index].attrs["href"]))


def _opening(address: object) -> Markup:
    return Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">').format(address)


def _cell(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Aligned by a class: the content security policy refuses a style attribute."""
    cell = tokens[index]
    return f'<{cell.tag} class="{str(cell.attrs.get("style", "")).removeprefix("text-align:")}">'
