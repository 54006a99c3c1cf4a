"""A config file as data that knows its lines.

YAML's own guesses are what turn the label `no` into False and the prompt `007` into 7. So every scalar
stays text here, and whoever reads a field decides its type. No tag is ever acted on.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from functionz.core import limits
from functionz.core.errors import ConfigError, InputError, TooLarge
from functionz.core.schemas import json_or
from functionz.core.text import read_text, shorten

Source = str | os.PathLike[str] | Mapping[str, Any]
"""A config's file, or its data."""

Place = tuple[str | int, ...]
"""The keys and positions that lead to a value."""

_Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PLAIN_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"
_WIDE_SPACES = "\u00a0\u2002\u2003\u2007\u202f\u3000"
_SLIPS = (
    (r" *\t", "The line is indented with a tab.", "Indent with spaces."),
    (r"[\s-]*+[\w-]++：", "The key ends in a full-width colon.", "Write `key: value`."),
    (rf"[\s-]*+[\w-]++:[{_WIDE_SPACES}]", "A no-break or wide space follows the colon.", "Retype the space."),
    (r"```", "The line is a Markdown fence.", "Delete it, and the one at the end."),
)
"""What is most often behind a syntax error, by how its line starts."""


class Bare(str):
    """A scalar that had no quotes, and so may stand for a number or a boolean."""

    __slots__ = ()


class KeyTable(dict[str, Any]):
    """A mapping, with the line on which it starts and that of each key."""

    __slots__ = ("line", "lines")
    line: int
    lines: dict[str, int]


class Items(list[Any]):
    """A list, with the line on which it starts and that of each item."""

    __slots__ = ("line", "lines")
    line: int
    lines: dict[int, int]


class Unreadable(ConfigError):
    """The text is neither YAML nor JSON. `context` has `file`, `line` and `cause`."""


@dataclass(frozen=True)
class Oddity:
    """Something that parses, but that another reader would drop or act on."""

    line: int
    message: str
    fix: str


@dataclass(frozen=True)
class Document:
    file: str
    text: str
    data: KeyTable | Items
    oddities: tuple[Oddity, ...] = ()
    path: Path | None = None
    """Where it was read from, if it was."""

    def line(self, place: Place) -> int:
        """The line of `place` or, where that is missing, of the nearest thing around it."""
        value: Any = self.data
        line = self.data.line
        for key in place:
            if key not in getattr(value, "lines", ()):
                break
            line, value = value.lines[key], value[key]
        return line


def read_document(source: Source) -> Document:
    """Raises `Unreadable`, `TooLarge`, or an `InputError` for a file that cannot be opened."""
    if isinstance(source, Mapping):
        try:
            return parse(json.dumps(dict(source), indent=2, ensure_ascii=False, default=os.fspath))
        except (TypeError, RecursionError) as error:
            raise InputError(f"A config must be plain data: {error}.") from error
    if not isinstance(source, (str, os.PathLike)):
        raise InputError(f"A config is a file's path or a mapping, not {source!r:.80}.")
    return parse(read_text(source, limits.CONFIG_BYTES), os.fspath(source), Path(source))


def parse(text: str, file: str = "<config>", path: Path | None = None) -> Document:
    """YAML or JSON text as a document. `file` names it in messages."""
    limits.check(file, len(text), limits.CONFIG_BYTES, "characters")
    tree = _Tree(file)
    # YAML refuses some JSON, such as an emoji written as two \u escapes.
    if isinstance(json_or(text, None), (dict, list)):
        _read_json(text, file, tree)
    else:
        try:
            _read_yaml(text, tree)
        except yaml.YAMLError as error:
            raise _syntax_error(error, text, file) from None
    if not isinstance(tree.root, (KeyTable, Items)):
        cause = "The file is empty." if tree.root is None else "The file holds one value, not keys."
        raise _unreadable(file, 1, cause, "Start with the lines `type: simple` and `systemPrompt: ...`.")
    return Document(file, text, tree.root, tuple(tree.oddities), path)


def typed(value: Any, booleans: Mapping[str, bool] = _BOOLEANS) -> Any:
    """`value` as ordinary data, with unquoted numbers and booleans read as such."""
    if isinstance(value, dict):
        return {key: typed(item, booleans) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item, booleans) for item in value]
    if not isinstance(value, Bare):
        return value
    with suppress(ValueError):
        return json.loads(value, parse_constant=str)
    return booleans.get(value.lower(), str(value))


def tables(value: Any, name: str = "") -> Iterator[tuple[str, KeyTable]]:
    """Every mapping in `value`, parents first and once each, with the key that it is under."""
    seen: set[int] = set()
    waiting = [(name, value)]
    while waiting:
        name, value = waiting.pop()
        if not isinstance(value, (KeyTable, Items)) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, KeyTable):
            yield name, value
            waiting += reversed(value.items())
        else:
            waiting += [(name, item) for item in reversed(value)]


@dataclass(slots=True)
class _Open:
    """A mapping or a list whose end has not come yet."""

    value: Any
    anchor: str | None
    values_before: int
    chars_before: int
    key: str | None = None
    key_line: int = 0
    merged: Any = None
    height: int = 1


class _Tree:
    """Builds the data, and counts it as if every alias were written out."""

    def __init__(self, file: str) -> None:
        self.root: Any = None
        self.oddities: list[Oddity] = []
        self._file = file
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, int, int, int]] = {}
        self._values = self._chars = 0

    def begin(self, value: KeyTable | Items, line: int, anchor: str | None = None) -> None:
        value.line, value.lines = line, {}
        self._open.append(_Open(value, anchor, self._values, self._chars))
        self._count(1, 0, 0, line)

    def end(self) -> None:
        done = self._open.pop()
        if done.merged is not None:
            self._merge(done.value, done.merged)
        if done.anchor:
            sizes = self._values - done.values_before, self._chars - done.chars_before, done.height
            self._anchors[done.anchor] = (done.value, *sizes)
        self._put(done.value, done.value.line, done.height)

    def scalar(self, text: str, bare: bool, line: int, anchor: str | None = None) -> None:
        self._count(1, len(text), 0, line)
        top = self._open[-1] if self._open else None
        is_key = top is not None and top.key is None and type(top.value) is KeyTable
        value = text if is_key or not bare else None if text in _NULLS else Bare(text)
        if anchor:
            self._anchors[anchor] = (value, 1, len(text), 0)
        self._put(value, line, 0)

    def alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            cause = f"The alias *{shorten(anchor, 80)} has no finished anchor above it."
            raise _unreadable(self._file, line, cause, "Define it first with &, or quote text that has a *.")
        value, values, chars, height = self._anchors[anchor]
        self._count(values, chars, height, line)
        self._put(value, line, height)

    def _count(self, values: int, chars: int, height: int, line: int) -> None:
        self._values += values
        self._chars += chars
        if self._values > limits.CONFIG_VALUES:
            excess = f"has more than {limits.CONFIG_VALUES:,} values, with its aliases written out"
        elif self._chars > limits.CONFIG_BYTES:
            excess = f"has more than {limits.CONFIG_BYTES:,} characters, with its aliases written out"
        elif len(self._open) + height > limits.NESTING:
            excess = _TOO_DEEP
        else:
            return
        raise _too_large(self._file, line, excess)

    def _put(self, value: Any, line: int, height: int) -> None:
        if not self._open:
            if value is not None and self.root is not None:
                cause = "A second document starts here."
                raise _unreadable(self._file, line, cause, "Keep one a file: remove the `---` above.")
            self.root = self.root if value is None else value
            return
        top = self._open[-1]
        if height >= top.height:
            top.height = height + 1
        if type(top.value) is Items:
            top.value.lines[len(top.value)] = line
            top.value.append(value)
        elif top.key is None:
            top.key, top.key_line = self._key(value, top.value, line), line
        elif top.key == "<<":
            top.merged, top.key = [*(top.merged or ()), *(value if type(value) is Items else [value])], None
        else:
            top.value[top.key], top.value.lines[top.key], top.key = value, top.key_line, None

    def _key(self, key: Any, table: KeyTable, line: int) -> str:
        if not isinstance(key, str):
            cause = "A key here is a list or a mapping."
            raise _unreadable(self._file, line, cause, "Put text that starts with { or [ in quotes.")
        if key in table:
            message = f"The key {shorten(key, 80)!r} is given twice, here and on line {table.lines[key]}."
            self.oddities.append(Oddity(line, message, "Keep one of them."))
        elif key and key[0] in _WIDE_SPACES:
            message = "The line is indented with no-break or wide spaces, which YAML takes for text."
            self.oddities.append(Oddity(line, message, "Indent with ordinary spaces."))
        return key

    def _merge(self, table: KeyTable, sources: list[Any]) -> None:
        for source in sources:
            if not isinstance(source, KeyTable):
                raise _unreadable(
                    self._file, table.line, "`<<` can only merge mappings.", "Write `<<: *name`."
                )
            for key in source:
                if key not in table:
                    table[key], table.lines[key] = source[key], source.lines[key]


def _read_yaml(text: str, tree: _Tree) -> None:
    loader = _Loader(text)
    while (event := loader.get_event()) is not None:
        kind, line = type(event), event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            bare = not event.style and not (event.tag or "").endswith(":str")
            tree.scalar(event.value, bare, line, event.anchor)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            tree.begin(KeyTable() if kind is yaml.MappingStartEvent else Items(), line, event.anchor)
        else:
            if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                tree.end()
            elif kind is yaml.AliasEvent:
                tree.alias(event.anchor, line)
            continue
        if event.tag and not _PLAIN_TAG.fullmatch(event.tag):
            tag = shorten(event.tag.replace("tag:yaml.org,2002:", "!!"), 80)
            fix = "Remove it, or put text that starts with ! in quotes."
            tree.oddities.append(Oddity(line, f"The tag {tag} is not supported.", fix))


def _read_json(text: str, file: str, tree: _Tree) -> None:
    """Only for text that is known to be valid, whose commas and colons therefore say nothing."""
    line = 1
    for found in _JSON_TOKEN.finditer(text):
        token = found[0]
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            tree.begin(KeyTable() if token == "{" else Items(), line)
        elif token in ("}", "]"):
            tree.end()
        elif token[0] == '"':
            value = json.loads(token) if "\\" in token else token[1:-1]
            if _SURROGATE.search(value):
                raise _unreadable(file, line, "The text holds half of an escaped character.", "Retype it.")
            tree.scalar(value, False, line)
        else:
            tree.scalar(token, True, line)


def _syntax_error(error: yaml.YAMLError, text: str, file: str) -> Unreadable | TooLarge:
    if isinstance(error, yaml.reader.ReaderError):
        at = next((i for i, c in enumerate(text) if yaml.reader.Reader.NON_PRINTABLE.match(c)), 0)
        cause = f"The control character {text[at]!a} is not allowed."
        return _unreadable(file, text.count("\n", 0, at) + 1, cause, "Delete it.")
    lines = text.rstrip("\n").split("\n")
    problem, context = str(getattr(error, "problem", error)), str(getattr(error, "context", ""))
    # An unclosed quote or a missing colon is noticed far from where it is.
    began = "quoted scalar" in context or "simple key" in context
    mark = getattr(error, "context_mark" if began else "problem_mark", None)
    number = min(mark.line + 1 if mark else 1, len(lines))
    if "nesting depth" in problem:  # libyaml reads ahead, and may reach a limit of its own first
        return _too_large(file, number, _TOO_DEEP)
    for near in (number, max(number - 1, 1)):
        for pattern, cause, fix in _SLIPS:
            if re.match(pattern, lines[near - 1]):
                return _unreadable(file, near, cause, fix)
    if "mapping values" in problem:
        fix = "Check the indentation, and put text that holds `: ` in quotes or under `|`."
    else:
        fix = "Check the indentation, quotes and brackets here and just above."
    return _unreadable(file, number, f"This is not valid YAML or JSON: {problem}.", fix)


def _too_large(file: str, line: int, excess: str) -> TooLarge:
    cause = f"The config {excess}, which is the limit."
    hint = "Store a part of it as an agent of its own, and use that by name."
    return TooLarge(f"{file}:{line}: {cause}", hint=hint, line=line, cause=cause)


def _unreadable(file: str, line: int, cause: str, fix: str) -> Unreadable:
    return Unreadable(f"{file}:{line}: {cause}", hint=fix, file=file, line=line, cause=cause)
