"""How values, code, numbers and times read on a page. Text is masked before it is cut or highlighted."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from functionz.core.records import Record
from functionz.core.schemas import json_or
from functionz.core.text import printable, shorten
from functionz.core.values import as_text, plain
from functionz.dashboard.inputs.choices import choice_label
from functionz.dashboard.inputs.uploads import Upload
from functionz.dashboard.results.paging import without_noise
from functionz.dashboard.results.views import part_views
from functionz.dashboard.site import Site, masker
from functionz.files.kept import FOLDERS
from functionz.registry.differences import difference

_SHOWN_CHARS = 20_000
_HIGHLIGHTED_CHARS = 100_000
_ONE_LINE = 72
_AGES = ((86_400, "d"), (3600, "h"), (60, "min"))


def shown(text: str) -> str:
    """With secrets masked, and the characters spelled out that could hide or reorder others."""
    return printable(masker()(text).replace("\r\n", "\n"))


def code(source: str, language: str = "python") -> Markup:
    text = shown(source).rstrip("\n")
    return escape(text) if len(text) > _HIGHLIGHTED_CHARS else _highlighted(text, language)


def changes(old: Record, new: Record) -> list[str]:
    """The lines of a diff, without its heading."""
    masked = (
        replace(item, definition=replace(item.definition, body=shown(item.definition.body)))
        for item in (old, new)
    )
    return difference(*masked).split("\n")[2:]


def value(given: Any) -> str:
    """Text as it is, anything else as JSON."""
    simple = _readable(given)
    text = as_text(simple)
    if not isinstance(simple, str) and len(text) > _ONE_LINE:
        text = json.dumps(simple, ensure_ascii=False, indent=2)
    text = _by_name(text)
    left = len(text) - _SHOWN_CHARS
    return text if left <= 0 else f"{text[:_SHOWN_CHARS]}\n… and {left:,} more characters"


def brief(given: Any, chars: int = 120) -> str:
    return shorten(" ".join(_by_name(as_text(_readable(given))[: chars * 16]).split()), chars)


def literal(given: Any) -> str:
    """As Python would write it."""
    return shorten(_by_name(repr(_readable(given))[:_SHOWN_CHARS]), 200)


def arguments(given: Any) -> str:
    """A call's input, as between its brackets."""
    if not isinstance(given, Mapping):
        return brief(given)
    return shorten(", ".join(f"{name}={literal(item)}" for name, item in given.items()), 300)


def summary(text: str) -> str:
    """A run's summary, which for a function is the JSON of its arguments, if that was short enough."""
    given = json_or(text, None)
    if text.startswith("{") and given is not None:
        return arguments(given)
    before, _, last = text.rpartition('"')
    home, cut = json.dumps(str(Site.current().host.settings.home))[1:-1], last.removesuffix("…")
    is_cut_in_our_folders = cut != last and cut[: len(home)] == home[: len(cut)]
    return f"{before}…" if before and is_cut_in_our_folders else text


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return "<1 ms" if seconds < 0.001 else f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def ago(moment: float | datetime) -> Markup:
    when = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    age = time.time() - when.timestamp()
    text = next((f"{age // size:.0f} {unit} ago" for size, unit in _AGES if age >= size), "just now")
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        when.isoformat(timespec="seconds"),
        f"{when:%Y-%m-%d %H:%M:%S} UTC",
        text if age < 30 * 86_400 else f"{when:%d %b %Y}",
    )


def number(count: float) -> str:
    return f"{count:,.0f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def _readable(given: Any) -> Any:
    return without_noise(plain(masker()(given)))


def _by_name(text: str) -> str:
    """With each file that we keep by its name alone, since where we keep it says nothing to its owner."""
    return _our_folders(str(Site.current().host.settings.home)).sub(r"\1", text)


@lru_cache(maxsize=8)
def _our_folders(home: str) -> re.Pattern[str]:
    slash = r"[/\\]+"  # in JSON, Windows' is doubled
    under = slash.join(map(re.escape, re.split(slash, home)))
    kept, digest = "|".join(FOLDERS), f"[0-9a-f]{{24,32}}{slash}"
    inbox = rf"routines{slash}[\w.-]+{slash}inbox{slash}(?:{digest})?"
    with_options = r"""([^/\\:"'\n]+)::\w+=[^"'\s]*"""
    folder = f"kept:{digest}|{under}{slash}(?:(?:{kept}){slash}{digest}|{inbox})"
    return re.compile(f"(?:{folder})(?:{with_options})?")


@lru_cache(maxsize=128)
def _highlighted(text: str, language: str) -> Markup:
    # Pygments escapes the text, and adds nothing but spans with a class.
    return Markup(highlight(text, get_lexer_by_name(language), HtmlFormatter(nowrap=True)).rstrip("\n"))


FILTERS: dict[str, Callable[..., Any]] = {
    item.__name__: item
    for item in (code, value, brief, literal, arguments, summary, duration, ago, number, counted, percent)
} | {"part_views": part_views, "upload": Upload, "choice_label": choice_label}
