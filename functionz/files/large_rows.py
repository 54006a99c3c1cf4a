"""Which lines of a large text are the table's rows, as SQL.

At first the file is taken to go on as it starts, and the SQL stops at any row that might not be data.
Only then, or if its last lines call for it, are such rows fetched and put before the rules of a small file.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from functionz.core.errors import InputError
from functionz.files.database import Engine, Misfit, literal, misfit
from functionz.files.delimited import Line, split
from functionz.files.layout import Top, fit, footer_start, lay_out, left_out
from functionz.files.numbers import PLAIN
from functionz.files.remarks import Doubt
from functionz.files.rows import same_spelling, tidy
from functionz.files.sources import Source
from functionz.files.totals import TOTAL_WORD, Sums, Totals, could_be_unlabelled_total, find_totals, label_of

_TAIL_BYTES, _TAIL_STARTS = 16_384, 20
_ODD_START = r"^[\pC\pZ]"  # a tab, a wide space or a byte-order mark, which may be all that the row has
_LABEL = rf"(?i)^(?:{TOTAL_WORD})(?:\PL|$)|\pZ(?:{TOTAL_WORD})[:\pC\pZ]*$"
_SECOND_LABEL = rf"(?i)^ *(?:{TOTAL_WORD})[:\pC\pZ]*$"


class Rows:
    def __init__(self, source: Source, sample_chars: int) -> None:
        self.source = source = source.in_utf8()
        self.path = source.member.path
        name, options = source.name, source.options
        text = same_spelling(source.head(sample_chars))
        head, self._dialect = split(text, name, options.delimiter, cut=True)
        delimiter = re.escape(self._dialect.delimiter)
        self._is_spaced = re.search(rf"(?m) (?:{delimiter}|$)|(?:{delimiter}|^) ", text) is not None
        self._top = Top.of(head, name, options)
        self._skip = head[self._top.body - 1].record + 1 if self._top.body else 0
        self.sample = lay_out(head, name, options, self._dialect.delimiter)
        self._cells = [f"c{index}" for index in range(self._top.width)]
        self._tail = self._last_lines()
        self._footer = self._tail[footer_start(self._tail, self._top.width) :]
        self._last = self._tail[-len(self._footer) - 1 :][0]
        self._totals = Totals()
        self._dropped: set[int] | None = None

    @property
    def is_checked(self) -> bool:
        return self._dropped is not None

    @property
    def needs_check(self) -> bool:
        """Whether its end already shows that not every line is a row."""
        odd_end = self._footer or could_be_unlabelled_total(self._last) or label_of(self._last)
        return bool(odd_end) and not self.is_checked

    @property
    def notes(self) -> list[str]:
        return left_out(self.source.name, self._top, self._totals, self._footer)

    @property
    def doubts(self) -> list[Doubt]:
        return self._totals.doubts(self._top.names(self.sample.positions), f"{self.source.name}, data row")

    def select(self, database: Engine, tag: str) -> str:
        """Its cells as text, c0 and on, and each row's `place`, which costs nothing where it is not used."""
        if self._dropped is None:
            guard = f"case when {self._is_suspect()} then {misfit(tag)} else true end"
        else:
            guard = f"not {_among(self._dropped)}"
        return f"select * from ({self._read(database, self.is_checked)}) where {guard}"

    def check(self, database: Engine) -> None:
        """Find the repeated headers, the totals and the footer. A `Misfit` says that DuckDB cannot."""
        cells, rows = ", ".join(self._cells), self._read(database, padded=True)
        [(length, first_cells, strays, end, found)] = database.rows(
            f"select count(*), count(c0), count({self._unnamed()}), arg_max(concat({cells}), place), "
            f"list((place, case when suspect then [{cells}] end)) filter (suspect) "
            f"from (select *, {self._is_suspect()} suspect from ({rows}))"
        )
        if strays:
            raise Misfit(f"{self.source.name} has cells in a column with no name, far below its header.")
        # DuckDB passes over an unclosed quote in silence, and with it over the rest of the file.
        if length and _unspaced(tidy(end)) != _unspaced("".join(self._tail[-1].cells)):
            raise Misfit(f"{self.source.name} has a quoted cell that is not closed.")
        last = length - len(self._footer)
        lines = {place: Line(place, [tidy(cell or "") for cell in row]) for place, row in found or ()}
        unlabelled = last > 2 and length - first_cells == 1 and could_be_unlabelled_total(self._last)
        if unlabelled or label_of(self._last):  # its label may be in a column that the scan does not search
            fit(self._last, self._top.width, self.source.name, self._dialect.delimiter)
            lines[last] = self._last._replace(number=last)
        dropped = {place for place, line in lines.items() if not line.filled or self._top.is_repeated(line)}
        dropped |= set(range(last + 1, length + 1))
        labelled = [line for place, line in sorted(lines.items()) if place not in dropped]
        labelled = [line for line in labelled if label_of(line) or (unlabelled and line.number == last)]
        if labelled and self.source.options.totals != "keep":
            body = _with_sums(database, rows, labelled, dropped)
            self._totals = find_totals(body, self.source.options, unlabelled)
        self._dropped = dropped | self._totals.rows.keys()

    def _read(self, database: Engine, padded: bool) -> str:
        """DuckDB can fill up short rows only on one thread."""
        delimiter, escape = map(literal, self._dialect)
        quote = literal('"' if self._dialect.escape else "")
        cells, columns = ", ".join(self._cells), ", ".join(f"{cell}: 'varchar'" for cell in self._cells)
        file = (
            f"read_csv({database.path(self.path)}, auto_detect = false, header = false, skip = {self._skip}, "
            f"delim = {delimiter}, quote = {quote}, escape = {escape}, "
            f"columns = {{{columns}}}, null_padding = {padded}, parallel = {not padded}, "
            "compression = 'none', hive_partitioning = false)"
        )
        # Where padding is rare, it is cheaper to take such a cell for an odd one than to trim them all.
        trimmed = "nullif(trim(columns(*)), '')" if padded or self._is_spaced else "*"
        return (
            f"select *, row_number() over () place from (select {trimmed} from {file}) t({cells}) "
            f"where coalesce({cells}) is not null"
        )

    def _is_suspect(self) -> str:
        """True of every row that the rules might leave out, and of few others."""
        header, first = self._top.header, f"coalesce({', '.join(self._cells)})"
        # A pattern costs as much as parsing a column does, and most cells can be cleared without one.
        is_figure = f"{first} between '0' and ':' and not contains({first}, ' ')"
        signs = [f"if({is_figure}, false, regexp_matches({first}, {literal(f'{_LABEL}|{_ODD_START}')}))"]
        if len(header) > 2:
            signs.append(f"if(c1 between '0' and ':', false, regexp_matches(c1, {literal(_SECOND_LABEL)}))")
        if len(header) > 1 and (name := next(filter(None, header), None)):
            cell = f"c{header.index(name)}"
            is_header = f"lower({cell}) = lower({literal(name)})"
            signs.append(
                is_header if name[0].isdigit() else f"if({cell} between '0' and ':', false, {is_header})"
            )
        return f"coalesce({' or '.join(signs)} or {self._unnamed()} is not null, false)"

    def _unnamed(self) -> str:
        """Whatever stands in the columns that were left out for being empty."""
        others = [cell for index, cell in enumerate(self._cells) if index not in self.sample.positions]
        return f"coalesce({', '.join([*others, 'null'])})"

    def _last_lines(self) -> list[Line]:
        with self.path.open("rb") as file:
            start = file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
            text = file.read().decode("utf-8-sig", "ignore").replace("\r\n", "\n").replace("\r", "\n")
        for attempt in range(_TAIL_STARTS):  # it may start inside a quoted cell
            text = text.partition("\n")[2] if start or attempt else text
            with suppress(InputError):
                if lines := split(same_spelling(text), self.source.name, self._dialect.delimiter)[0]:
                    return lines
        raise Misfit(f"The last lines of {self.source.name} cannot be parted into cells.")


def _with_sums(database: Engine, rows: str, labelled: Sequence[Line], dropped: set[int]) -> list[Line | Sums]:
    """The labelled rows, and between them the sums of the others."""
    columns = sorted({column for line in labelled for column in Sums(line.cells).columns})
    indexes, cells = ", ".join(map(str, [-1, *columns])), "".join(f", c{column}" for column in columns)
    ends = {line.number for line in labelled}
    above = f"max(if({_among(ends)}, place, 0)) over (rows unbounded preceding)"
    each_cell = (
        f"select after, unnest([{indexes}]) col, unnest([null::varchar{cells}]) cell "
        f"from (select *, {above} as after from ({rows})) where not {_among(ends | dropped)}"
    )
    stretches: dict[int, Sums] = defaultdict(Sums)
    for after, column, cell, times, plain in database.rows(
        "select after, col, case when not plain and regexp_matches(cell, '\\pN') then cell end, count(*), "
        "fsum(case when plain then cell::double end) "
        f"from (select *, regexp_full_match(cell, {literal(PLAIN.pattern)}) plain from ({each_cell})) "
        "group by all"
    ):
        stretches[after].count(column, cell or "", times)
        for mark in ".,":
            stretches[after].values[column, mark] += plain or 0
    parts: dict[float, Line | Sums] = {line.number: line for line in labelled}
    parts |= {after + 0.5: sums for after, sums in stretches.items()}
    return [parts[place] for place in sorted(parts)]


def _among(places: set[int]) -> str:
    return f"(place in ({', '.join(map(str, sorted({0, *places})))}))"


def _unspaced(text: str) -> str:
    return "".join(text.split())
