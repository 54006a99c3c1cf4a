"""A version's expectations in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from functionz.core.records import Record
from functionz.files.observe.observations import SeenColumn, SeenInput
from functionz.files.usage import claims_in
from functionz.registry.expectations.columns import KINDS, listed, shown
from functionz.registry.expectations.comparing import headings, is_unique
from functionz.registry.expectations.folders import roster
from functionz.registry.expectations.keeping import expected


def in_words(record: Record) -> list[str]:
    """A line for each thing that it relies on. What a later form adds starts with "or"."""
    lines: dict[str, str] = {}
    for key, forms in expected(record).items():
        for form in forms:
            for fact in _facts(form):
                lines.setdefault(f"{key}: {fact}", f"{key}: {'or ' * (form is not forms[0])}{fact}")
    return [*lines.values(), *(f"{name} is {claim}" for name, claim in claims_in(record.definition.body))]


def _facts(form: SeenInput) -> Iterator[str]:
    if not form.rows:
        yield "no rows"
    elif form.kind == "table":
        yield "some rows are repeated" if form.repeats else "no row is repeated"
    elif form.kind == "layout":
        yield ", ".join(f"{name} is in {place}" for name, place in islice(headings(form).items(), 6))
    elif form.kind == "bills" and not form.names:
        yield "the result has each document's largest amount"
    elif form.kind == "folder":
        yield f"it has files like {listed(roster(form))}" if roster(form) else "no file is there twice"
    elif form.kind == "json" and form.names:
        yield f"it has the keys {listed(form.names)}"
    if form.is_one_month:
        yield "it is of one month"
    for column in form.columns:
        if column.role not in ("key", "status"):
            yield f"{column.name} {_holds(column)}"
        if is_unique(form, column.name):
            yield f"{column.name} is unique"
    for search in form.searches:
        if search.is_needed and (search.found or search.is_certain):
            sought = f"the {search.parameter} that it is given" if search.parameter else listed(search.texts)
            yield f"{'something' if search.found else 'nothing'} matches {sought}"


def _holds(column: SeenColumn) -> str:
    if not column.filled:
        return "is blank"
    parts = [f"holds {KINDS.get(column.kind, 'values')}" + f" in {listed(column.units)}" * bool(column.units)]
    if column.kind == "number":
        parts.append(f"like those from {shown(column.low)} to {shown(column.high)}")
        parts += ["rising with time"] * column.only_rises
    elif column.kind == "date":
        parts.append("with times" if column.has_times else "without times")
    elif column.values:
        is_closed = column.is_filtered or column.role == "qualifier"
        parts.append(f"{'only' if is_closed else 'spelled as in'} {listed(column.values)}")
    parts.append(f"about {column.blanks / column.rows:.0%} blank" if column.blanks else "never blank")
    return ", ".join(parts)
