"""What a server said was wrong, read from any of the shapes that error bodies take."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from functionz.core.text import printable, shorten
from functionz.model.json_text import bracketed, parse

_BODY_CHARS = 200_000
_DEPTH = 12
_SHORTEST_ECHO = 12
# Only these are entered. The rest, such as `input` and `failed_generation`, repeats what was sent or written.
_NESTED = ("error", "errors", "innererror", "metadata", "details", "fieldViolations", "violations")
_TEXTS = ("message", "msg", "detail", "description", "raw", "reasons")
_CODES = ("code", "type", "status", "reason", "error_type", "quotaId")
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)(?!\w)""")
_LABELLED = re.compile(r"\b(?:function|tool|value:?|input|raw=)\s*$")
_DELAY = re.compile(
    r"(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|h|m|s)(?:[a-z]+)? ?)+)", re.IGNORECASE
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


@dataclass(frozen=True)
class ErrorBody:
    text: str = ""
    """For the user: the message, then the causes that a gateway nests in it."""
    words: str = ""
    """For deciding: `text` in lower case, without the values and passages that it quotes."""
    codes: frozenset[str] = frozenset()
    fields: tuple[str, ...] = ()
    """The parts of the request that it points to, such as `messages.1.name`."""
    status: int | None = None
    """The HTTP status that it stands for, which matters where it came inside a stream."""
    delay: float | None = None

    @classmethod
    def of(cls, body: Any) -> ErrorBody:
        """`body` is the text of a reply, or the data of an event."""
        if isinstance(body, str):
            body = "" if body.lstrip().startswith("<") else body[:_BODY_CHARS]
        found = list(_facts(body, 0))

        def all_of(*keys: str) -> list[Any]:
            return [value for key, value in found if key in keys]

        text = one_line(": ".join(dict.fromkeys(filter(None, all_of("message")))), 2000)
        codes = [str(code).lower() for code in all_of(*_CODES, "status_code")]
        waits = all_of("retryDelay") or _DELAY.findall(text)
        return cls(
            text,
            _unquoted(text.lower()),
            frozenset(codes),
            tuple(all_of("field")),
            next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), None),
            _seconds(str(waits[0])) if waits else None,
        )

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words))

    def has_code(self, pattern: str) -> bool:
        return any(re.search(pattern, code) for code in self.codes)

    def without(self, sent: Iterable[object]) -> ErrorBody:
        """Some servers repeat a message of the request, with no quotes around it."""
        words = self.words
        for text in sent:
            if isinstance(text, str) and _SHORTEST_ECHO <= len(text) <= len(self.text):
                words = words.replace(" ".join(text.lower().split()), "")
        return replace(self, words=words)


def one_line(text: str, limit: int) -> str:
    return printable(shorten(" ".join(text[: limit * 4].split()), limit))


def _facts(node: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > _DEPTH:
        return
    if isinstance(node, list):
        for item in node[:20]:
            yield from _facts(item, depth + 1)
    elif isinstance(node, str):
        yield from _in_text(node, depth)
    elif isinstance(node, Mapping):
        yield from (
            (key, node[key]) for key in (*_CODES, "status_code", "retryDelay") if _is_word(node.get(key))
        )
        place = node.get("param") or node.get("loc") or node.get("field")
        if isinstance(place, list | str):
            steps = re.findall(r"[\w$-]+", ".".join(map(str, place)) if isinstance(place, list) else place)
            yield "field", (path := ".".join(steps[1:] if steps[:1] == ["body"] else steps))
            if "loc" in node:  # its message does not say of what
                yield "message", path
        for key in (*_TEXTS, *_NESTED):
            yield from _facts(node.get(key), depth + 1)


def _in_text(text: str, depth: int) -> Iterator[tuple[str, Any]]:
    """A gateway passes the provider's error on as text, and vLLM its validator's."""
    for start, end in bracketed(text):
        try:
            facts = list(_facts(parse(text[start:end]), depth + 1)) if "{" in text[start:end] else []
        except ValueError:
            continue
        if any(key == "message" for key, _ in facts):
            yield "message", text[:start].strip(" :-\n")
            yield from facts
            return
    yield "message", text.strip()


def _is_word(value: object) -> bool:
    return isinstance(value, str | int)


def _unquoted(text: str) -> str:
    """A quoted name stays, since that is how a field is named, unless it is said to be a value or a tool."""

    def kept(quote: re.Match[str]) -> str:
        is_name = " " not in quote[0] and not _LABELLED.search(
            text, max(0, quote.start() - 12), quote.start()
        )
        names_a_field = text.endswith("unsupported value: ", 0, quote.start())  # in OpenAI's wording
        return quote[0] if is_name or names_a_field else "''"

    return _QUOTED.sub(kept, text)


def _seconds(text: str) -> float | None:
    """As in `1s`, `250ms`, `2m3.5s` and `20 seconds`."""
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|h|m|s)", text.lower().replace("millisecond", "ms"))
    return sum(float(count) * _SECONDS[unit] for count, unit in parts) if parts else None
