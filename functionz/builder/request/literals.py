"""Reading a request: the values that it spells out, and the words around them."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import json
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from functionz.builder.request.attachments import Attachment

_NUMBER = r"""
    (?<![A-Za-z0-9_.]) (?<![A-Za-z][-−])                     # not the end of a name, such as SHA-256
    (?: (?<![\d)%]) [-−] )?
    (?: (?:(?<!,\d{3},)[1-9]\d{0,2}(?:,\d{3})++(?!\d|,\d) | \d+) (?:\.\d+)? | \.\d+ ) (?:[eE][-+]?\d+)?
"""
_ITEM = r"[-−]?\d+(?:\.\d+)?"
_PATTERNS = {
    "fenced": r"```[\w-]*\n.*?```",
    # An apostrophe inside a word opens and closes nothing.
    "quoted": r"""(?<![A-Za-z0-9]) (?: '(?:[^']|(?<=[A-Za-z])'(?=[A-Za-z]))*' | "[^"]*" ) (?![A-Za-z0-9])
        | “[^“”]*” | ‘[^‘]*?’(?![A-Za-z]) | `[^`]*` | 「[^「」]*」""",
    "bracket": r"[\[{]",
    "url": r"https?://[^\s<>\"']*[^\s<>\"'.,;:!?)]",
    "email": r"(?<![A-Za-z0-9._%+-]) [A-Za-z0-9._%+-]+ @ [A-Za-z0-9-]+ (?:\.[A-Za-z0-9-]+)+",
    "datetime": r"(?<!\d) \d{4}-\d\d-\d\d [T\ ] \d\d:\d\d (?::\d\d)? (?!\d)",
    "date": r"(?<!\d) \d{4}-\d\d-\d\d (?!\d)",
    "time": r"(?<![\d:]) \d\d?:\d\d (?::\d\d)? (?![\d:])",
    "dotted": r"(?<![\d.]) \d+ (?:\.\d+){2,}",  # a version or an IP address
    "series": rf"""(?<![\w.,-]) (?!\d{{1,3}}(?:,\d{{3}})+(?![\d]))
        {_ITEM} (?: (?:,\s+|[，、]\s*|,(?!\d{{3}})) {_ITEM} )+ (?: ,?\s+and\s+{_ITEM} )? (?![\w%]|[,.]\d)""",
    "number": _NUMBER,
}
_VALUE = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()), re.X | re.S | re.A
)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+|\S")
_PERCENT = re.compile(r"\s*(?:[%％]|per\s?cent)", re.I)
_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?!\d)")
_LONGEST_NUMBER = 4000  # digits; Python refuses to read many more
_BRACKET_PART = re.compile(r"""[\[\]{}]|"(?:[^"\\]|\\.)*+"?|'[^']*+'""")
_RESCAN_CHARS = 100_000  # for brackets that turn out to hold no value: each may run to the end of the text


@dataclass(frozen=True)
class Literal:
    kind: str
    """Two requests have one shape only if their literals are of the same kinds."""
    value: Any
    text: str
    percent: bool = False

    @property
    def is_file(self) -> bool:
        return self.kind.endswith(" file")


@dataclass(frozen=True)
class Reading:
    text: str
    literals: tuple[Literal, ...]
    """In order, then the attached files, those that the request names first."""
    words: tuple[str, ...]
    """Everything else, with `<kind>` where a literal stood."""
    files: tuple[Attachment, ...] = ()

    @cached_property
    def shape(self) -> str:
        """Equal for requests that differ only in their values."""
        parts = [self.words, [literal.kind for literal in self.literals]]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]

    @property
    def is_on_tables(self) -> bool:
        return bool(self.files) and all(file.shape == "table" for file in self.files)

    @property
    def is_private(self) -> bool:
        """Whether a model may see only the names and types of what the files hold."""
        return any(file.is_private for file in self.files)

    def with_files(self, files: Sequence[Attachment]) -> Reading:
        spelled = [literal for literal in self.literals if not literal.is_file]
        attached = [Literal(f"{file.shape} file", file.location, file.name) for file in files]
        return Reading(self.text, (*spelled, *attached), self.words, tuple(files))

    @property
    def topic(self) -> str:
        """The request without its values, which would only mislead a search."""
        return " ".join(word for word in self.words if not word.startswith("<")) or self.text


def read_request(text: str, files: Sequence[Attachment] = ()) -> Reading:
    rest, places = text, {}
    for file in files:  # a file that the request names is the attached one, whatever it is called next time
        mention = re.compile(rf"""(?<![\w.])(['"`]?)(?:[\w./~-]{{0,200}}/)?{re.escape(file.name)}\1(?!\w)""")
        # A folder's name may be an ordinary word, such as "invoices", which is part of what is asked.
        if "." in file.name and (found := mention.search(text)):
            rest, places[file.name] = mention.sub("the file", rest), found.start()
    literals, words = [], []
    for part in _parts(rest):
        if isinstance(part, Literal):
            literals.append(part)
            words.append(f"<{part.kind}>")
        else:
            words += _WORD.findall(part)
    while words and words[-1] in ".?。？":
        words.pop()
    words = [word.lower() if _is_plain(word, first=not place) else word for place, word in enumerate(words)]
    as_mentioned = sorted(files, key=lambda file: places.get(file.name, len(text)))
    return Reading(text, tuple(literals), tuple(words)).with_files(as_mentioned)


def _is_plain(word: str, *, first: bool) -> bool:
    """Whether its capitals mean nothing. Mb is not MB, nor Mbps MBps."""
    return (word.istitle() or word.isupper()) if len(word) > 3 else (first and word.istitle())


def _parts(text: str) -> Iterator[str | Literal]:
    done = position = rescanned = 0
    while found := _VALUE.search(text, position):
        kind, end = found.lastgroup or "", found.end()
        if kind == "bracket":
            if rescanned > _RESCAN_CHARS:
                position = end
                continue
            end = _closing(text, found.start())
        percent = bool(_PERCENT.match(text, end)) or text.endswith("百分之", 0, found.start())
        literal = _literal(kind, text[found.start() : end], percent)
        if literal is None and kind == "series":  # too few to be a list
            single = re.compile(_NUMBER, re.X | re.A).match(text, found.start())
            end = single.end() if single else end
            literal = _literal("number", text[found.start() : end], False)
        if literal is None:
            rescanned += end - found.start()
            position = found.end()
            continue
        yield text[done : found.start()]
        yield literal
        done = position = end
    yield text[done:]


def _literal(kind: str, text: str, percent: bool) -> Literal | None:
    if kind == "number":
        if len(text) > _LONGEST_NUMBER or not _finite(value := _number(text.replace(",", ""))):
            return None
        return Literal("number", value, text, percent)
    if kind == "series":
        items = re.findall(_ITEM, text)
        fits = len(items) > 2 and max(map(len, items)) <= _LONGEST_NUMBER
        return Literal("list of numbers", list(map(_number, items)), text) if fits else None
    if kind == "bracket":
        if ", " in text and _THOUSANDS.search(text) and not re.search("['\"]", text):
            return None  # [1,200, 3,400] has two numbers, where Python reads four
        value = parse_value(text)
        return Literal(_container_kind(value), value, text) if isinstance(value, (list, dict, set)) else None
    if kind == "fenced":
        return Literal("text", text.partition("\n")[2].removesuffix("```"), text)
    return Literal("text", text[1:-1], text) if kind == "quoted" else Literal(kind, text, text)


def _number(text: str) -> int | float:
    text = text.replace("−", "-")
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _finite(number: int | float) -> bool:
    return isinstance(number, int) or math.isfinite(number)


def _closing(text: str, start: int) -> int:
    """Where the bracket at `start` is closed, or else where the text ends."""
    depth = 0
    for token in _BRACKET_PART.finditer(text, start):
        depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return len(text)


def _container_kind(value: Any) -> str:
    if not isinstance(value, list):
        return type(value).__name__
    kinds = {"number" if type(item) in (int, float) else type(item).__name__ for item in value}
    return f"list of {kinds.pop()}s" if len(kinds) == 1 else "list"


def parse_value(text: str) -> Any:
    """A value written as JSON or as Python, or else `text` itself."""
    errors = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
    with contextlib.suppress(*errors):
        return json.loads(text)
    with contextlib.suppress(*errors), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text.strip())
    return text
