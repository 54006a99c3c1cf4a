"""Anyone's words in a SKILL.md, written so that they stay words: no markup, no terminal codes."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from functionz.core.text import printable
from functionz.core.values import plain

_MARKUP = re.compile(r"[\\`*\[\]~|]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )", re.M)
_HTML = re.compile(r"<|&(?=#?\w+;)|^>", re.M)
# Some readers end the front matter at any ---, and some show it as Markdown.
_UNSAFE_IN_FRONT = re.compile(r"<|-(?=--)|\](?=\()")


def markdown(text: str) -> str:
    """Markdown that shows as `text`."""
    lines = "\n".join(line.strip() for line in printable(text.replace("\r\n", "\n")).split("\n"))
    return _HTML.sub(lambda found: f"&#{ord(found[0])};", _MARKUP.sub(r"\\\g<0>", lines))


def json_text(value: Any) -> str:
    """One line of JSON, with accents as they are and whatever does not print as an escape."""
    text = json.dumps(plain(value), ensure_ascii=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def front_matter(front: Mapping[str, Any]) -> str:
    """A YAML parser reads back exactly `front`."""
    written = yaml.dump(dict(front), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    escaped = _UNSAFE_IN_FRONT.sub(lambda found: f"\\x{ord(found[0]):02X}", written)
    return f"---\n{escaped}---\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Only double quotes allow an escape."""
        return super().represent_scalar(tag, value, '"' if _UNSAFE_IN_FRONT.search(value) else style)
