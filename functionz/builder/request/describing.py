"""What a model is told of a request's files. Its size is bounded, whatever theirs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from functionz.builder.request.attachments import Attachment
from functionz.builder.request.literals import Reading
from functionz.core.prompts import prompt
from functionz.core.text import printable, shorten
from functionz.core.values import plain
from functionz.files.facts import ColumnProfile, FileProfile, TableProfile

_FULL_CHARS, _BRIEF_CHARS = 24_000, 2_400  # for all the files together
_FEW = 4


def request_text(reading: Reading, *, brief: bool = True) -> str:
    """The request, after the profile of each file. A small model reads slowly, so it gets a `brief` one."""
    files = profile_texts(reading.files, brief=brief)
    return ("\n" if brief else "\n\n").join([*files, f"Request: {reading.text}"])


def profile_texts(files: Sequence[Attachment], *, brief: bool) -> list[str]:
    room = (_BRIEF_CHARS if brief else _FULL_CHARS) // max(1, len(files))
    return [shorten(printable("\n".join(_lines(file, brief))), room) for file in files]


def form_of(value: Any, *, keys: bool) -> str:
    """What kind of result this is, without the result: enough to write another that can be compared."""
    if isinstance(value, dict) and value:
        names = f" with keys such as {shorten(', '.join(map(repr, list(value)[:12])), 400)}" if keys else ""
        return f"dict{names}, of {_forms(list(value.values()), keys)}"
    if isinstance(value, (list, tuple)) and value:
        return f"list of {_forms(value, keys)}"
    return "number" if type(value) in (int, float) else type(value).__name__


def _forms(items: Sequence[Any], keys: bool) -> str:
    forms = list(dict.fromkeys(form_of(item, keys=keys) for item in items[:50]))[:_FEW]
    return forms[0] if len(forms) == 1 else f"({' or '.join(forms)})"


def _lines(file: Attachment, brief: bool) -> Iterator[str]:
    profile = file.profile
    assert profile is not None
    yield prompt(f"file_{profile.shape}", name=repr(file.name), kind=_kind(profile))
    if profile.members:
        yield f"It holds {_some(profile.members, profile.length)}."
    yield from profile.sample
    if file.layout and not brief:
        is_plain = all(table.is_plain for table in profile.tables)
        yield prompt("file_cells" if is_plain else "file_not_plain", cells=file.layout)
    for table in profile.tables:
        yield from _table(table, brief)
    if profile.more_sheets:
        yield f"Its other sheets are {_some(profile.more_sheets, len(profile.more_sheets))}."


def _kind(profile: FileProfile) -> str:
    unit = "files" if profile.members else "pages" if profile.format == "PDF" else "lines"
    length = f", {profile.length:,} {unit}" if profile.length else ""
    return f"{profile.format}, {profile.size:,} bytes{length}"


def _table(table: TableProfile, brief: bool) -> Iterator[str]:
    title = "Its table" if table.sheet is None else f"sheet={table.sheet!r}"
    yield f"{title} has {table.rows:,} rows, and the columns:"
    for column in table.columns:
        unit = f" in {column.unit}" if column.unit else ""
        yield f"- {column.name!r} ({column.type}{unit}){_facts(column, brief)}"
    if table.more_columns:
        yield f"- and {table.more_columns:,} more"
    if table.first_rows and not brief:
        yield "First rows:"
        yield from map(_json, table.first_rows)
    yield from (f"Doubt: {doubt.message} {doubt.hint}" for doubt in table.doubts)
    yield from () if brief else table.remarks


def _facts(column: ColumnProfile, brief: bool) -> str:
    facts = [f"{column.blanks:,} blank"] if column.blanks else []
    is_whole = len(column.values) == column.distinct
    if column.low is not None and column.type != "text" and not (is_whole and not brief):
        facts.append(f"{_json(column.low)} to {_json(column.high)}")
    elif is_whole and column.values:
        facts.append(", ".join(_json(value) + ("" if brief else f" ×{n}") for value, n in column.values))
    elif column.values:
        some = ", ".join(_json(value) for value, _ in column.values[:_FEW])
        facts.append(f"{column.distinct:,} distinct, such as {some}")
    return f": {'; '.join(facts)}" if facts else ""


def _some(names: tuple[str, ...], count: int) -> str:
    return ", ".join(map(repr, names)) + (f" and {count - len(names):,} more" if count > len(names) else "")


def _json(value: Any) -> str:
    return json.dumps(plain(value), ensure_ascii=False)
