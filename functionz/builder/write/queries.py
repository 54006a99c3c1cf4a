"""A small model's query, held to the tables that it is about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import sqlglot
from sqlglot import exp

from functionz.builder.request.literals import Reading
from functionz.builder.write.replies import Objection
from functionz.builder.write.sources import NamedTable, is_known, nearest, quoted, spelled
from functionz.files.facts import ColumnProfile
from functionz.files.usage import spelling_among
from functionz.model.hub import quiet
from functionz.registry.search.words import words

_FENCED = re.compile(r"```\w*\n(.*?)(?:```|\Z)", re.S)
_ROW_NUMBER = "rowid"
_NEAR_VALUES = 5


def read_query(reply: str) -> exp.Query:
    text = fenced[1] if (fenced := _FENCED.search(reply)) else reply
    try:
        with quiet("sqlglot"):
            statements = [item for item in sqlglot.parse(text, "duckdb") if item and item.key != "semicolon"]
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise Objection("That is not valid SQL.") from None
    match statements:
        case [exp.Select() | exp.SetOperation() as query]:
            return query
    raise Objection("It must be one SELECT.")


def tables_in(query: exp.Query, sources: Sequence[NamedTable]) -> list[NamedTable]:
    """The sources that it reads."""
    known, own = {source.name for source in sources}, {item.alias.lower() for item in query.find_all(exp.CTE)}
    named = {table.name.lower() for table in query.find_all(exp.Table)}
    if named - known - own or named.isdisjoint(known):
        raise Objection(f"It must select from {' or '.join(source.name for source in sources)}.")
    return [source for source in sources if source.name in named]


def settled(query: exp.Query, sources: Sequence[NamedTable], reading: Reading) -> exp.Query:
    """The query with names and values as the tables spell them, and its groups in a fixed order."""
    columns = [column for source in sources for column in source.table.columns]
    _respell_columns(query, [column.name for column in columns])
    for either in list(query.find_all(exp.Or, bfs=False))[::-1]:
        _bracket(either)
    for name, literal in list(_texts_sought(query)):
        if meant := [column for column in columns if column.name == name.name and column.type == "text"]:
            _respell_text(literal, meant, columns, reading)
    for like in list(query.find_all(exp.Like)):
        _check_pattern(like, columns, reading)
        like.replace(exp.ILike(**like.args))
    if query.args.get("group") and not query.args.get("order"):
        query = query.order_by("ALL", dialect="duckdb")
    if all(column.name.lower() != _ROW_NUMBER for column in columns):
        _number_rows(query, {source.name for source in sources})
    return query


def _respell_columns(query: exp.Query, names: Sequence[str]) -> None:
    own = {_ROW_NUMBER, *(alias.alias.lower() for alias in query.find_all(exp.Alias))}
    own |= {name.name.lower() for alias in query.find_all(exp.TableAlias) for name in alias.columns}
    for column in list(query.find_all(exp.Column)):
        if column.is_star or column.name.lower() in own:
            continue
        if (name := spelling_among(names, column.name)) is not None:
            column.set("this", exp.to_identifier(name, quoted=True))
        elif _is_text_in_double_quotes(column):
            column.replace(exp.Literal.string(column.name))
        else:
            shown = ", ".join(map(quoted, names))
            raise Objection(f"There is no column {quoted(column.name)}. The columns are {shown}.")


def _is_text_in_double_quotes(column: exp.Column) -> bool:
    """As in `"Region" = "North"`, which SQLite and MySQL take, and so models write."""
    is_sought = isinstance(column.parent, (exp.EQ, exp.NEQ, exp.In, exp.Like)) and column.arg_key != "this"
    return bool(is_sought and column.this.args.get("quoted") and not column.table)


def _bracket(either: exp.Or) -> None:
    """In `paid AND region = 'N' OR region = 'S'`, both regions are meant to be paid."""
    both, other = either.this, either.expression
    if isinstance(both, exp.And) and isinstance(other, exp.Predicate):
        subjects = [set(test.find_all(exp.Column)) for test in (both.expression, other)]
        if subjects[0] == subjects[1] and subjects[0].isdisjoint(both.this.find_all(exp.Column)):
            either.replace(exp.and_(both.this, exp.or_(both.expression, other)))


def _texts_sought(query: exp.Query) -> Iterator[tuple[exp.Column, exp.Literal]]:
    for test in query.find_all(exp.EQ, exp.NEQ, exp.In):
        for literal in test.expressions or [test.expression]:
            if isinstance(test.this, exp.Column) and isinstance(literal, exp.Literal) and literal.is_string:
                yield test.this, literal


def _respell_text(
    literal: exp.Literal, meant: Sequence[ColumnProfile], columns: Sequence[ColumnProfile], reading: Reading
) -> None:
    """Where a column's values are all known, the text must be one. Elsewhere it matches in any case."""
    text = literal.name
    held = [own for column in meant for own in _like(text, column)]
    is_quoted = _is_quoted(text, reading)
    if text.endswith("…") and isinstance(test := literal.parent, exp.EQ):  # copied as it was shown, cut short
        test.replace(exp.Like(this=test.this, expression=exp.Literal.string(f"{text[:-1]}%")))
    elif len(held) == 1 and not is_quoted:
        literal.set("this", held[0])
    elif held or not all(map(is_known, meant)):
        _ignore_case(literal)
    elif elsewhere := [column.name for column in columns if _like(text, column)]:
        raise Objection(f"{spelled(text)} is in {quoted(elsewhere[0])}, not in {quoted(meant[0].name)}.")
    elif is_quoted:  # the user's own word, which next month's file may hold
        _ignore_case(literal)
    else:
        raise _absent(text, meant[0], reading)


def _absent(text: str, column: ColumnProfile, reading: Reading) -> Objection:
    own, never = set(words(text)), f"{quoted(column.name)} never is {spelled(text)}."
    if own.isdisjoint(words(reading.text)):
        return Objection(f"{never} Leave that condition out.")
    near = ", ".join(map(spelled, nearest(column, own)[:_NEAR_VALUES]))
    return Objection(f"{never} It holds values such as {near}. If none is meant, leave that condition out.")


def _check_pattern(like: exp.Like, columns: Sequence[ColumnProfile], reading: Reading) -> None:
    meant = [item for item in columns if isinstance(like.this, exp.Column) and item.name == like.this.name]
    if not (meant and like.expression.is_string):
        return
    text = like.expression.name
    values = [str(value).casefold() for column in meant for value, _ in column.values]
    if any("\n" in value for value in values):  # it was shown each on one line
        like.expression.set("this", text.replace(" ", "%"))
    parts = re.split("[%_]", like.expression.name.casefold())
    is_held = any(all(part in value for part in parts) for value in values)
    if all(map(is_known, meant)) and not (is_held or _is_quoted(text.strip("%"), reading)):
        raise _absent(text, meant[0], reading)


def _is_quoted(text: str, reading: Reading) -> bool:
    return any(str(item.value).casefold() == text.casefold() for item in reading.literals)


def _like(text: str, column: ColumnProfile) -> list[str]:
    """Its values that differ from `text` only in case, spacing and the quotes around them."""

    def bare(text: str) -> list[str]:
        return text.casefold().strip("'\"").split()

    return [value for value, _ in column.values if isinstance(value, str) and bare(value) == bare(text)]


def _ignore_case(literal: exp.Literal) -> None:
    test = literal.parent
    if test and isinstance(test.this, exp.Column):
        test.set("this", exp.Collate(this=test.this, expression=exp.var("NOCASE")))


def _number_rows(query: exp.Query, names: set[str]) -> None:
    """Only a stored table has a rowid of its own, and a file is none."""
    if any(column.name.lower() == _ROW_NUMBER for column in query.find_all(exp.Column)):
        for table in [table for table in query.find_all(exp.Table) if table.name.lower() in names]:
            numbered = exp.select("*", f"ROW_NUMBER() OVER () AS {_ROW_NUMBER}").from_(exp.table_(table.name))
            table.replace(numbered.subquery(table.alias_or_name))
