"""JSON and JSON Lines, and the table that such a document holds."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from functionz.core import limits
from functionz.core.errors import InputError, TooLarge
from functionz.core.text import shorten
from functionz.files.options import TableOptions, settle_with
from functionz.files.remarks import Offer
from functionz.files.rows import Grid, distinct_names, tidy

# Strings are matched first, and whole, so that nothing inside one is taken for a comment or a comma.
_STRING = r'("(?:[^"\\]++|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)
_SPACE = re.compile(r"\s*")
_CELL_CHARS, _KEYS = 60, 12
_WRAPPERS = 3  # how deep in wrapping objects the rows are looked for


class NotATable(InputError):
    """The file is sound, but holds no one table."""


def parse_json(text: str, source: str) -> Any:
    """One document, or a list of them where several follow each other, as in JSON Lines."""
    try:
        try:
            documents = list(_documents(text))
        except json.JSONDecodeError:
            documents = list(_documents(_LAST_COMMA.sub(_blank, _COMMENT.sub(_blank, text))))
    except json.JSONDecodeError as error:
        near = shorten(text[error.pos : error.pos + 40].partition("\n")[0], 30)
        place = f"at {near!r}" if near else "where the text ends"
        raise InputError(f"{source}, line {error.lineno}: not valid JSON {place} ({error.msg}).") from error
    except RecursionError:
        raise TooLarge(f"{source} is nested too deeply to read.") from None
    except ValueError as error:  # an integer of thousands of digits
        raise InputError(f"{source} holds a number that is too long to read.") from error
    if not documents:
        raise InputError(f"{source} is empty.")
    return documents[0] if len(documents) == 1 else documents


def json_grid(document: Any, source: str, options: TableOptions) -> Grid:
    table = _find_table(document, source, options.key)
    if isinstance(table, dict):
        names, columns = list(table), list(table.values())
    elif all(isinstance(item, list) for item in table) and table:
        names, rows = table[0], table[1:]
        columns = [[row[index] for row in rows] for index in range(len(names))]
    else:
        rows = [{tidy(key): value for key, value in item.items()} for item in table if item]
        names = list({key: None for row in rows for key in row})
        limits.check(source, len(names) * len(rows), limits.TABLE_CELLS, "cells")
        columns = [[row.get(name) for row in rows] for name in names]
    cleaned = [[tidy(cell) if type(cell) is str else cell for cell in column] for column in columns]
    return Grid(
        source,
        distinct_names(map(tidy, names)),
        cleaned,
        lambda row: f"{source}, row {row + 1}",
        is_json=True,
    )


def outline(value: Any, depth: int) -> Any:
    """The start of a value: short texts, two items of each list, and the first keys of each object."""
    if isinstance(value, str):
        return shorten(value, _CELL_CHARS)
    if not isinstance(value, (list, dict)) or not value:
        return value
    if depth == 0:
        return "…"
    if isinstance(value, list):
        return [outline(item, depth - 1) for item in value[:2]] + ["…"] * (len(value) > 2)
    kept = {shorten(key, _CELL_CHARS): outline(item, depth - 1) for key, item in islice(value.items(), _KEYS)}
    return kept | ({"…": "…"} if len(value) > _KEYS else {})


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        document, position = decoder.raw_decode(text, space.end())
        yield document


def _blank(found: re.Match[str]) -> str:
    """Spaces in place of what JSON forbids, so that an error's position is still the file's."""
    return found[1] or re.sub(r"[^\n]", " ", found[0])


def _find_table(document: Any, source: str, key: str | None) -> Any:
    tables = dict(_tables(document, "", 0))
    if key is None and len(tables) > 1:  # such as "errors": [] beside the rows
        tables = {path: table for path, table in tables.items() if table} or tables
    if key in tables:
        return tables[key]
    if key is None and len(tables) == 1:
        return next(iter(tables.values()))
    if not tables:
        raise NotATable(f"{source} holds no list of rows.", hint="Read it with read_json.")
    problem = "holds several tables" if key is None else f"has no table under {key!r}"
    choices = [f"key={shorten(path, 60)}" for path in list(tables)[:8]]
    offer = Offer.of(f"{source} {problem}.", choices, source)
    raise NotATable(offer.finding, hint=settle_with(*choices), offer=offer.facts)


def _tables(value: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    if _is_rows(value) or _is_columns(value):
        yield path, value
    elif isinstance(value, dict) and depth < _WRAPPERS:
        for key, item in value.items():
            yield from _tables(item, f"{path}.{key}" if path else key, depth + 1)


def _is_rows(value: Any) -> bool:
    """A list of objects, or of equally long lists whose first holds the names."""
    if not isinstance(value, list):
        return False
    if all(isinstance(item, dict) for item in value):
        return True
    same_length = all(isinstance(item, list) and len(item) == len(value[0]) for item in value)
    return same_length and len(value) > 1 and all(isinstance(name, str) for name in value[0])


def _is_columns(value: Any) -> bool:
    if not (isinstance(value, dict) and value and all(isinstance(item, list) for item in value.values())):
        return False
    flat = not any(isinstance(cell, (dict, list)) for column in value.values() for cell in column)
    lengths = set(map(len, value.values()))
    return flat and len(lengths) == 1 and lengths != {0}
