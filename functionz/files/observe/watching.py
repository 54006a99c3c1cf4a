"""Observing a table for one call: which columns the call depends on, and what it finds in them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from functionz.core.errors import InputError, explain
from functionz.files import remarks
from functionz.files.numbers import UNIT
from functionz.files.observe.columns import (
    MANY_VALUES,
    Counts,
    as_written,
    brief,
    chance_of_a_match,
    seen_column,
)
from functionz.files.observe.counters import with_counters
from functionz.files.observe.endings import cut_line
from functionz.files.observe.nested import nested_columns, next_page
from functionz.files.observe.observations import MOST_ITEMS, SeenColumn, SeenInput, SeenSearch
from functionz.files.observe.periods import months_of, with_period
from functionz.files.observe.sought import Seeking, Sought
from functionz.files.observe.spellings import ALIKE, NEARLY_SAME, nearest
from functionz.files.rows import fold
from functionz.files.sources import Source
from functionz.files.table import Loaded, Table
from functionz.files.usage import is_key, is_state, names_in_call

_COLUMNS, _KEYS, _TESTS, _ENDINGS = 30, 2, 20, 50
_QUALIFIER = re.compile(r"\b(?:currency|ccy|curr|units?|uom|währung|einheit|devise|moneda)(?: code)?$")
_STATUS = re.compile(r"\b(?:status|statut|estado)$")
_JSON_BYTES = 2**24  # past which it is not parsed a second time
_EXTRAS = re.compile(r"\d rows? (above the table|of units|of totals|below the table)")


@dataclass(frozen=True)
class Needs:
    """What one call's code and arguments say that it depends on."""

    code: str
    arguments: Mapping[str, Any]
    """By name, and without its files."""

    @cached_property
    def names(self) -> set[str]:
        return names_in_call(self.code, self.arguments.values())

    @cached_property
    def seeking(self) -> Seeking:
        return Seeking(self.code, self.arguments)

    @cached_property
    def tests(self) -> list[Sought]:
        """With one for each other text that it is given, which it may look up in ways that cannot be seen."""
        tests = self.seeking.tests()
        tests += [
            Sought((value,), parameter=name, is_whole=False)
            for name, value in self.arguments.items()
            if isinstance(value, str) and value and all(test.parameter != name for test in tests)
        ]
        return [test for test in dict.fromkeys(tests) if max(map(len, test.texts)) < 200][:_TESTS]

    def foreseen(self, column: SeenColumn) -> tuple[str, ...]:
        spelled = self.seeking.keys().union(*(test.texts for test in self.tests))
        return tuple(value for value in column.values if value in spelled)

    def inside(self, document: Any, *path: str) -> Iterator[SeenColumn]:
        """The columns that lie within JSON's objects, as far as the call names them."""
        for column in nested_columns(document, self.names, path):
            foreseen = self.foreseen(column)
            yield replace(column, is_filtered=bool(foreseen), foreseen=foreseen)


@dataclass
class Watch:
    """Stands by while one table is read."""

    needs: Needs
    start: SeenInput
    sources: Sequence[Source]
    report: Callable[[SeenInput], None]
    gets_text: bool = False
    """Whether the code gets dates as text, where even a time of midnight changes a comparison."""
    is_one_of_several: bool = False
    """Whether the call has files in another parameter too."""

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    @property
    def texts(self) -> list[str]:
        return [text for test in self.needs.tests for text in test.texts][:MOST_ITEMS]

    def roles(self, table: Table) -> dict[int, str]:
        """Why each column is observed, by its index."""
        places = range(len(table.names))
        used = self._named(table) or places
        keys = [at for at in places if is_key(table.names[at])][:_KEYS]
        qualifiers = [at for at in places if _qualifies(table, at)][:_KEYS]
        states = [at for at in places if _STATUS.search(fold(table.names[at]))][:_KEYS]
        roles = dict.fromkeys(keys, "key") | dict.fromkeys(qualifiers, "qualifier")
        roles |= dict.fromkeys(states, "status")
        return roles | dict.fromkeys(used[:_COLUMNS], "used")

    def look(self, table: Table, count: Callable[[Any, Collection[int], Sequence[str]], Counts]) -> None:
        """`count` gets the table, the columns to count, and the texts that are sought."""
        with checking(self.start.name):
            roles = self.roles(table)
            self._look(table, roles, count(table, roles, self.texts))

    def _look(self, table: Table, roles: Mapping[int, str], counts: Counts) -> None:
        sample = table.sample
        roles = {at: role for at, role in sorted(roles.items()) if at in counts.values}
        columns = {at: replace(self._column(table, at, counts), role=role) for at, role in roles.items()}
        texts = {at: own for at, own in columns.items() if own.role == "used" and own.kind == "text"}
        searches = [found for test in self.needs.tests for found in self._search(test, table, texts, counts)]
        for at, column in texts.items():
            is_filtered = self._filters(column, searches)
            columns[at] = replace(column, is_filtered=is_filtered, foreseen=self.needs.foreseen(column))
        names = dict.fromkeys([*(table.names[at] for at in self._named(table)), *table.names])
        chance = chance_of_a_match(sample) if isinstance(sample, Loaded) and counts.repeats else 0
        if isinstance(table, Loaded):
            columns = with_counters(table, columns)
        self.report(
            replace(
                with_period(self.start, table, self.needs.names),
                rows=counts.rows,
                is_partial=counts.is_partial,
                is_blind=not self._named(table),
                names=tuple(islice(names, MOST_ITEMS)),
                columns=(*columns.values(), *self._nested(table)),
                searches=tuple(searches),
                repeats=counts.repeats,
                chance_repeats=chance * counts.rows**2 / 2,
                months=months_of(table) if self.is_one_of_several else (),
                cut=brief(self._cut()),
                next_page=self._next_page(),
                extras=tuple(_EXTRAS.findall(" ".join(table.notes))) if self.start.is_raw else (),
            )
        )

    def _named(self, table: Table) -> list[int]:
        return [at for at, name in enumerate(table.names) if fold(name) in self.needs.names]

    def _nested(self, table: Table) -> Iterator[SeenColumn]:
        for at in self._named(table):
            if isinstance(table, Loaded) and table.meanings[at].type == "json":
                yield from self.needs.inside(table.values(at), table.names[at])

    def _next_page(self) -> str:
        is_document = len(self.sources) == 1 and self.sources[0].is_json and self.size <= _JSON_BYTES
        return next_page(self.sources[0].document()) if is_document else ""

    def _column(self, table: Table, at: int, counts: Counts) -> SeenColumn:
        column = seen_column(
            table.names[at], table.meanings[at], counts.values[at], counts.filled[at], counts.rows
        )
        if self.gets_text and column.kind == "date":
            column = replace(column, has_times="T" in column.example)
        if self.start.is_raw and isinstance(table.sample, Loaded):
            column = replace(column, written=as_written(column, table.sample.cells[at].counts))
        return column

    def _search(
        self, test: Sought, table: Table, columns: Mapping[int, SeenColumn], counts: Counts
    ) -> Iterator[SeenSearch]:
        subjects, names = set(map(fold, test.subjects)), set(map(fold, table.names))
        own = [at for at, column in columns.items() if fold(column.name) in subjects]
        about_another = not own and (subjects & names or names.issuperset(map(fold, test.texts)))
        if about_another or not (test.is_words or (own and test.is_whole)):
            return
        values = {at: list(map(str, counts.values[at])) for at in own or columns}
        held = {at: found for at in values if (found := self._held(test, values[at]))}
        place = next(iter(held or own), None)
        others = [value for at in (held or values) for value in values[at][:MANY_VALUES]]
        matched = {value for found in held.values() for cells in found.values() for value in cells}
        near = [
            value
            for text in test.texts
            for value in nearest(text, others, NEARLY_SAME if matched and len(others) > 50 else ALIKE)
            if value not in matched and value not in self.texts
        ]
        yield SeenSearch(
            tuple(map(brief, test.texts)),
            test.parameter,
            "" if place is None else table.names[place],
            test.is_needed,
            is_certain=bool(own) and not counts.is_partial,
            found=len({text for found in held.values() for text in found}),
            near=tuple(map(brief, near[:3])),
        )

    def _held(self, test: Sought, values: Collection[str]) -> dict[str, list[str]]:
        """The values that match each text, for the texts that have any."""
        case: Callable[[str], str] = str.casefold if self.needs.seeking.ignores_case else str
        cased = [(case(value), value) for value in values]
        found = {
            text: [value for own, value in cased if (own == wanted if test.is_whole else wanted in own)]
            for text, wanted in zip(test.texts, map(case, test.texts), strict=True)
        }
        return {text: cells for text, cells in found.items() if cells}

    def _filters(self, column: SeenColumn, searches: Sequence[SeenSearch]) -> bool:
        """Picking one group by an argument is no filter: another city does not change Berlin's total."""
        picks = not is_state(column.name)
        return not self.needs.seeking.keys().isdisjoint(column.values) or any(
            search.column == column.name and not (picks and search.parameter and search.is_needed)
            for search in searches
        )

    def _cut(self) -> str:
        for source in self.sources[-_ENDINGS:]:
            with suppress(InputError):  # the tail may start inside a quoted cell
                if line := cut_line(source):
                    return line
        return ""


@contextmanager
def checking(name: str) -> Iterator[None]:
    """A check that fails, as for want of memory, must neither break the function nor pass in silence."""
    try:
        yield
    except Exception as error:
        remarks.current.get().hear("warning", f"{name} could not be checked for changes. {explain(error)}")


def _qualifies(table: Table, at: int) -> bool:
    """Whether it says what another column's numbers are in."""
    if table.meanings[at].type != "text":
        return False
    cells = table.sample.cells[at].counts.keys() - {""} if isinstance(table.sample, Loaded) else set()
    are_units = bool(cells) and all(re.fullmatch(UNIT, str(cell)) for cell in cells)
    return are_units or bool(_QUALIFIER.search(fold(table.names[at])))
