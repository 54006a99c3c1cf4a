"""A small model on tables writes only a query, and host code makes a function of it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from sqlglot import exp

from functionz.builder.request.literals import Literal, Reading
from functionz.builder.write.queries import read_query, settled, tables_in
from functionz.builder.write.sources import NamedTable, described, identifier, sources_of
from functionz.core.messages import Message
from functionz.core.prompts import conversation
from functionz.core.text import printable, shorten
from functionz.registry.search.words import words

_NAME_WORDS = 5
_LINE_CHARS = 90
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In)
_SHOWING = (exp.Select, exp.Alias, exp.Group, exp.Count, exp.Distinct)
_MATCHING = (exp.EQ, exp.NEQ, exp.In, exp.Is, exp.ILike, exp.Collate)
_OWN_NAMES = ("query", "sql", "found", "given", "len")


def opening(reading: Reading) -> list[Message]:
    """The prompt. Its last message is the user's."""
    tables = described(sources_of(reading.files), reading.text)
    return conversation("write_sql", tables=tables, request=reading.text)


def as_code(reply: str, reading: Reading) -> str:
    """The reply as a code block that ends in a call, or an `Objection`."""
    if re.search(r"^def \w+\(", reply, re.M):  # it has written the function itself
        return reply
    query = read_query(reply)
    sources = tables_in(query, sources_of(reading.files))
    query = settled(query, sources, reading)
    paths = {source.parameter: source.file.name for source in sources}
    values = _parameters(query, reading, {*paths, *_OWN_NAMES, *(source.name for source in sources)})
    arguments = {**paths, **{name: literal.value for name, literal in values.items()}}
    name = _name(reading)
    lines = [
        f"def {name}({', '.join(f'{key}: {type(value).__name__}' for key, value in arguments.items())}):",
        f"    {_as_text(_summary(reading, values))}",
        f"    sql = {_as_text(_laid_out(query))}",
        *(f"    {line}" for line in _running(query, sources, list(values))),
        f"\n{name}({', '.join(map(repr, arguments.values()))})",
    ]
    return "```python\n" + "\n".join(lines) + "\n```"


def _parameters(query: exp.Query, reading: Reading, taken: set[str]) -> dict[str, Literal]:
    """The request's values that could be changed for others. The query now reads them from `given`."""
    found: dict[str, Literal] = {}
    for literal in reading.literals:
        is_alone = sum(other.value == literal.value for other in reading.literals) == 1
        uses = [node for node in query.find_all(exp.Literal) if _stems_from(node, literal)]
        roles = {_role(node) if _is_just(node, literal) else None for node in uses}
        if is_alone and len(roles) == 1 and (role := roles.pop()):
            name = identifier(role, {*taken, *found}, "value")
            found[name] = literal
            for node in uses:
                node.replace(exp.var(f"(SELECT given.{name} FROM given)"))
    return found


def _is_just(node: exp.Literal, literal: Literal) -> bool:
    if literal.kind == "number":
        return bool(node.is_number and float(node.name) == literal.value)
    is_text = node.is_string and literal.kind in ("text", "date", "email")
    return bool(is_text and node.name.casefold() == literal.value.casefold())


def _stems_from(node: exp.Literal, literal: Literal) -> bool:
    """Also where it was worked into another value, as 2024 is into 2025 or '2024-12-31'."""
    if literal.kind == "number" and node.is_number:
        is_bound = isinstance(node.parent, (*_COMPARISONS, exp.Offset))
        return bool(abs(float(node.name) - literal.value) <= is_bound)
    return str(literal.value).casefold() in node.name.casefold()


def _role(node: exp.Literal) -> str | None:
    """What to call a value that a column is compared with, or that limits the rows."""
    test = node.parent.parent if isinstance(node.parent, exp.Cast) else node.parent
    if isinstance(test, exp.Limit):
        return "count"
    if not isinstance(test, _COMPARISONS) or not (column := test.this.find(exp.Year, exp.Column, exp.Star)):
        return None
    subject = (
        column.name if isinstance(column, exp.Column) else "year" if isinstance(column, exp.Year) else "count"
    )
    bound = {"gt": "above", "gte": "from", "lt": "below", "lte": "to", "low": "from", "high": "to"}
    return f"{subject} {bound.get(node.arg_key or '') or bound.get(test.key, '')}"


def _name(reading: Reading) -> str:
    """The first words that say something. "By" and "per" do, here."""
    sentence = re.split(r" [?!] |(?<=\w\w) \. ", " ".join(reading.words))[0].split()
    said = [word for word in sentence if word.isalpha() and (words(word) or word == "by")]
    said = [{"many": "count", "much": "amount"}.get(word, word) for word in said][:_NAME_WORDS]
    return identifier(re.sub(r" (by|per|each)$", "", " ".join(said)), _OWN_NAMES, "table_answer")


def _summary(reading: Reading, values: dict[str, Literal]) -> str:
    text = " ".join(printable(reading.text).split())
    for name, literal in values.items():
        text = re.sub(rf"(?<![\w.]){re.escape(literal.text)}(?!\w)", f"`{name}`", text)
    return shorten(text[0].upper() + text[1:], 200)


def _laid_out(query: exp.Query) -> str:
    line = query.sql("duckdb", comments=False)
    if len(line) <= _LINE_CHARS or any(
        "\n" in node.name for node in query.find_all(exp.Literal, exp.Identifier)
    ):
        return line
    return "\n" + textwrap.indent(query.sql("duckdb", comments=False, pretty=True), " " * 8) + "\n    "


def _as_text(text: str) -> str:
    """As Python, in triple quotes where nothing in it needs escaping. A fence would end the code block."""
    is_plain = not re.search(r'\\|"""|```', text) and text.replace("\n", "").isprintable()
    if is_plain and (not text.endswith('"')) and ("\n" not in text or text.startswith("\n")):
        return f'"""{text}"""'
    return repr(text).replace("```", r"\x60\x60\x60")


def _running(query: exp.Query, sources: Sequence[NamedTable], values: Sequence[str]) -> Iterator[str]:
    tables = [f"{source.name}={_location(source, query)}" for source in sources]
    if values:
        tables.append("given=[{" + ", ".join(f'"{name}": {name}' for name in values) + "}]")
    call = f"query(sql, {', '.join(tables)})"
    if query.is_star or len(query.selects) > 1:
        yield f"return {call}"
    else:  # None is objected to while building, since no row mostly means a wrong condition
        yield f"found = {call}"
        yield "if found.dropna().empty:"
        yield "    return None"
        yield "return found.iat[0, 0] if len(found) == 1 else found"


def _location(source: NamedTable, query: exp.Query) -> str:
    table = source.table
    options = [] if table.sheet is None else [f"sheet={table.sheet}"]
    for doubt in table.doubts:
        uses = [column for column in query.find_all(exp.Column) if column.name == doubt.column]
        # To rank or convert what was left as text would be a guess, which is the user's to make.
        if doubt.safe and uses and (not doubt.safe.startswith("text=") or all(map(_is_label, uses))):
            options.append(doubt.safe)
    suffix = "".join(f"::{option}" for option in dict.fromkeys(options))
    return f"{source.parameter} + {suffix!r}" if suffix else source.parameter


def _is_label(column: exp.Column) -> bool:
    return isinstance(column.parent, (*_SHOWING, *_MATCHING))
