"""A table that is too large for Python: the rules decide from a sample, and DuckDB applies them to every row.

DuckDB casts only cells that a program wrote, such as -12.5 or 2024-01-31, and stops at any other. Then the
column is surveyed: its other cells go through the rules once each, and their values are joined back.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from functionz.core import limits
from functionz.core.errors import InputError
from functionz.files.columns import Cells, Meaning, meanings, missing_words
from functionz.files.database import Engine, Misfit, literal, misfit, ordinary
from functionz.files.dates import in_utc
from functionz.files.large_rows import Rows
from functionz.files.rows import tidy
from functionz.files.sources import Source
from functionz.files.stacking import align, briefly, gaps, stack
from functionz.files.table import Loaded, Table, shared_options, sql_type

if TYPE_CHECKING:
    import pandas as pd

SAMPLE_CHARS = 32_768
_REPEATS = 4  # how often a usual text stands in the sample, on average

_WHOLE = r"-?(?:0|[1-9][0-9]{0,14})"
_NUMBER = rf"{_WHOLE}(?:\.[0-9]{{1,30}})?(?:[eE][-+]?[0-9]{{1,2}})?"
_DAY = r"[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
_MINUTE = r"[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]"
_NATIVE = {
    "bigint": rf"{_WHOLE}(?:\.0)?",
    "double": _NUMBER,
    "boolean": "(?i:true|false)",
    "date": _DAY,
    "timestamp": rf"{_DAY}(?:{_MINUTE}(?::[0-5][0-9](?:\.[0-9]{{1,6}})?Z?)?)?",
}
_ISO_TIMESTAMP = rf"{_DAY}(?:{_MINUTE}:[0-5][0-9])?"  # whose ISO text needs only a T
_UNTIDY = r'^[\pC\pZ]|[\pC\pZ]$|^="|[\r\x{a0}\x{202f}\x{200b}\x{feff}０-９Ａ-Ｚａ-ｚ]'
_AMBIGUOUS = r"-?[1-9][0-9]{0,2}\.[0-9]{3}(?:[eE].*)?"


class Large(Table):
    def __init__(self, sources: Sequence[Source], name: str, iso_dates: bool = False) -> None:
        """With `iso_dates`, its SQL gives dates as the text that rows hold."""
        self._sources, self._name, self._iso_dates, self._tag = sources, name, iso_dates, f"t{id(self)}"
        self._options = shared_options(sources)
        self._parts = [Rows(source, SAMPLE_CHARS // len(sources)) for source in sources]
        samples, files = [part.sample for part in self._parts], [source.name for source in sources]
        self._sample = Loaded(stack(samples, files, name, self._options.source), self._options)
        names, self._places = align([sample.names for sample in samples])
        self._gaps = gaps(files, names, self._places)
        self.names, self.is_plain = self._sample.names, self._sample.is_plain
        self.files = [part.path for part in self._parts]
        self._cells, self._everything = list(self._sample.cells), set(range(len(self.names)))
        self._native = {at for at in self._everything if self._is_native(at)}
        self._used: set[int] = set()
        self._odd: dict[int, dict[str, str]] = {}
        """For each surveyed column, the cells that DuckDB is not to cast, each with its tidy spelling."""
        # What the sample leaves in doubt, the rest of the file may settle.
        self.meanings = [replace(meaning, doubt=None) for meaning in self._sample.meanings]
        self._describe()

    def prepared(self, database: Engine, used: Collection[str]) -> Table:
        self._used = {at for at, name in enumerate(self.names) if name in used}
        rows = [part for part in self._parts if part.needs_check]
        return self._examined(database, rows, self._used - self._native)

    def corrected(self, database: Engine, misfit: Misfit) -> Table | None:
        if misfit.table not in ("", self._tag):
            return None
        if misfit.column is not None:
            columns = (self._used if misfit.column in self._used else self._everything) - self._odd.keys()
            return self._examined(database, [], columns) if columns else None
        rows = [part for part in self._parts if not part.is_checked]
        return self._examined(database, rows, set()) if rows else None

    @property
    def sample(self) -> Table:
        return self._sample

    def fingerprinted(self, database: Engine) -> str:
        cells = ", ".join(f"x{at}" for at in range(len(self.names)))
        return self._select(database, more=f", hash({cells}) whole")

    def select(self, database: Engine) -> str:
        return self._select(database)

    def frame_from(self, database: Engine) -> pd.DataFrame:
        """Making a Python string of each text is most of the cost, so rows share their usual ones."""
        frame = database.raw_frame(self._select(database, coded=True))
        for at in filter(self._usual_texts, self._everything):
            coded, others = frame[f"c{at}"].cat, frame.pop(f"other{at}").array
            texts = coded.categories.astype("str").array.take(
                codes := coded.codes.to_numpy(), allow_fill=True
            )
            texts[codes < 0] = others[codes < 0].astype(object)
            frame[f"c{at}"] = texts
        return ordinary(frame)

    def _usual_texts(self, at: int) -> list[str]:
        counts, meaning = self._sample.cells[at].counts, self.meanings[at]
        repeats = self._is_text(at) and len(counts) * _REPEATS <= sum(counts.values())
        return [cell for cell in counts if cell and meaning.values.get(cell, cell) == cell] if repeats else []

    def _select(self, database: Engine, coded: bool = False, more: str = "") -> str:
        """If `coded`, a column with usual texts comes as two: those as an enum, and the others."""
        columns, joins = [], []
        for at, meaning in enumerate(self.meanings):
            kind = "varchar" if self._iso_dates and meaning.type == "date" else sql_type(meaning)
            value = self._cast(at, kind) if at in self._odd else self._checked(at, kind)
            if odd := self._odd.get(at):
                values = {raw: self._value(meaning, cell) for raw, cell in odd.items()}
                if any(value is not None for value in values.values()):
                    joins.append(f"left join {database.pairs(values)} m{at} on m{at}.cell = x{at}")
                    value = f"case when m{at}.cell is null then {value} else m{at}.value::{kind} end"
                else:
                    value = f"case when x{at} not in ({', '.join(map(literal, values))}) then {value} end"
            # Looking a usual text up takes a quarter of the time that checking it does.
            texts = self._usual_texts(at)
            code = f"try_cast(x{at} as enum({', '.join(map(literal, texts))}))"
            if texts and coded:
                columns.append(f"{code} as c{at}, case when {code} is null then {value} end as other{at}")
            elif texts:
                columns.append(f"case when {code} is null then {value} else x{at} end as c{at}")
            else:
                columns.append(f"{value} as c{at}")
        order = "order by part, place" if joins else ""  # a join does not keep it
        return f"select {', '.join(columns)}{more} from ({self._rows(database)}) {' '.join(joins)} {order}"

    def _examined(self, database: Engine, rows: Iterable[Rows], columns: set[int]) -> Table:
        try:
            for part in rows:
                part.check(database)
            self._describe()
            self._survey(database, columns)
            if any(self.meanings[at].doubt for at in columns):  # another column may settle it
                self._survey(database, self._everything - self._odd.keys())
        except Misfit as found:
            if rows := [part for part in self._parts if not part.is_checked and part not in rows]:
                return self._examined(database, rows, columns)
            return load_instead(self._sources, self._name, found)
        return self

    def _describe(self) -> None:
        self.notes = briefly(self._gaps + [note for part in self._parts for note in part.notes])
        self.layout_doubts = [doubt for part in self._parts for doubt in part.doubts]

    def _rows(self, database: Engine) -> str:
        """The cells of every file as text, in the columns x0, x1 and so on."""
        selects = []
        for number, (part, own) in enumerate(zip(self._parts, self._places, strict=True)):
            cells = [
                f"c{part.sample.positions[own[at]]}" if at in own else "null" for at in range(len(self.names))
            ]
            if self._options.source:
                cells[-1] = literal(part.source.name)
            columns = ", ".join(f"{cell}::varchar x{at}" for at, cell in enumerate(cells))
            selects.append(
                f"select {columns}, {number} part, place from ({part.select(database, self._tag)})"
            )
        return " union all ".join(selects)

    def _is_text(self, at: int) -> bool:
        """Whether the sample shows text. It takes no more to keep a column so, and no cell is lost by it."""
        meaning, missing = self._sample.meanings[at], missing_words(self._options)
        written = (cell for cell in self._sample.cells[at].counts if cell.casefold() not in missing)
        return meaning.type == "text" and not meaning.doubt and any(written)

    def _is_native(self, at: int) -> bool:
        """Whether DuckDB's own cast gives each cell of the sample the value that the rules do."""
        meaning = self._sample.meanings[at]
        if meaning.type == "text":
            return self._is_text(at)
        pattern = re.compile(self._pattern(sql_type(meaning)))
        return (self._options.decimal != "," or meaning.type not in ("int", "float")) and all(
            value is None or (pattern.fullmatch(cell) and _casts_alike(cell, meaning))
            for cell, value in meaning.values.items()
        )

    def _pattern(self, kind: str) -> str:
        return _ISO_TIMESTAMP if self._iso_dates and kind == "timestamp" else _NATIVE[kind]

    def _fits(self, at: int, kind: str) -> str:
        cell = f"x{at}"
        if kind == "varchar":
            ascii_only = f"regexp_full_match({cell}, '[!-<>-~](?:[ -~]*[!-~])?')"
            tidy_text = f"not regexp_matches({cell}, {literal(_UNTIDY)}) and nfc_normalize({cell}) = {cell}"
            test = f"case when {ascii_only} then true else {tidy_text} end"
        else:
            test = f"regexp_full_match({cell}, {literal(self._pattern(kind))})"
            if kind in ("date", "timestamp"):
                test += f" and try_cast({cell} as {kind}) is not null"
        if said := [literal(word.strip().lower()) for word in self._options.missing]:
            test += f" and lower({cell}) not in ({', '.join(said)})"
        return f"({test})"

    def _cast(self, at: int, kind: str) -> str:
        if kind == "varchar":
            return f"replace(x{at}, ' ', 'T')" if self.meanings[at].type == "date" else f"x{at}"
        return f"x{at}::{kind}"

    def _checked(self, at: int, kind: str) -> str:
        """A column that no one has surveyed: as its sample was, or else a `Misfit`."""
        meaning, stop = self.meanings[at], f"{misfit(self._tag, at)}::{kind}"
        if at not in self._native:
            return f"case when x{at} is not null then {stop} end"
        gaps = "" if meaning.type == "text" else ", ".join(map(literal, missing_words(self._options)))
        blank = f"x{at} is null" + (f" or lower(x{at}) in ({gaps})" if gaps else "")
        fits = self._fits(at, sql_type(meaning))
        return f"case when {fits} then {self._cast(at, kind)} when {blank} then null else {stop} end"

    def _value(self, meaning: Meaning, cell: str) -> Any:
        value = meaning.values.get(cell, cell)
        return in_utc(value) if value and meaning.type == "date" and not self._iso_dates else value

    def _survey(self, database: Engine, columns: set[int], one_by_one: bool = False) -> None:
        """Count each odd cell. Of the others, the rules see only the least and the greatest of each form."""
        if not columns:
            return
        order = sorted(columns)
        forms = ", ".join("null::varchar" if one_by_one else self._form(at) for at in order)
        database.rows(
            "create or replace temp table functionz_survey as "
            "select col, form, count(*), coalesce(arg_min(cell, try_cast(cell as double)), min(cell)) low, "
            "coalesce(arg_max(cell, try_cast(cell as double)), max(cell)) "
            f"from (select unnest({order}) col, unnest([{', '.join(f'x{at}' for at in order)}]) cell, "
            f"unnest([{forms}]) form from ({self._rows(database)})) where cell is not null "
            f"group by col, form, case when form is null then cell end limit {limits.ODD_CELLS + 1}"
        )
        [(length,)] = database.rows("select count(*) from functionz_survey")
        limits.check(self._name, length, limits.ODD_CELLS, "different cells or more that need cleaning")
        counts: dict[int, dict[str, int]] = {at: {} for at in order}
        self._odd |= {at: {} for at in order}
        for at, form, times, low, high in database.rows("from functionz_survey order by low"):
            if form is None:
                self._odd[at][low] = high = tidy(low.replace("\r\n", "\n").replace("\r", "\n"))
                low = high
            counts[at][low] = counts[at].get(low, 0) + times
            counts[at].setdefault(high, 0)
        for at in order:
            self._cells[at] = Cells(self.names[at], counts[at], partial(self._place, database, at))
        self._decide(database)

    def _decide(self, database: Engine) -> None:
        text = tuple(name for at, name in enumerate(self.names) if self._is_text(at))
        decided = meanings(
            self._cells, self._sample.grid, replace(self._options, text=self._options.text + text)
        )
        self.meanings = [new if at in self._odd else self.meanings[at] for at, new in enumerate(decided)]
        unlike = set()  # as where 1.234 is over a thousand, or 45306 is a date
        for at, odd in self._odd.items():
            cast = self._cells[at].counts.keys() - odd.values()
            if not all(_casts_alike(cell, self.meanings[at]) for cell in cast):
                unlike.add(at)
        self._survey(database, unlike, one_by_one=True)

    def _form(self, at: int) -> str:
        """SQL for a name that cells share where the rules cannot tell them apart, or null for an odd cell."""
        cell = f"x{at}"
        if self._is_text(at):
            return f"case when {self._fits(at, 'varchar')} then 'text' end"
        number = (
            f"concat(contains({cell}, '.'), regexp_full_match({cell}, '[0-9]+'), "
            f"regexp_full_match({cell}, {literal(_AMBIGUOUS)}), {cell}::double = trunc({cell}::double))"
        )
        is_number, is_date = self._fits(at, "double"), self._fits(at, "timestamp")
        return f"case when {is_number} then {number} when {is_date} then length({cell})::varchar end"

    def _place(self, database: Engine, at: int, cell: str) -> str:
        raw = next((raw for raw, own in self._odd.get(at, {}).items() if own == cell), cell)
        found = database.rows(
            f"select part, place from ({self._rows(database)}) where x{at} = {literal(raw)} limit 1"
        )
        return next((f"{self._sources[part].name}, data row {place}" for part, place in found), self._name)


def load_instead(sources: Sequence[Source], name: str, cause: Misfit) -> Loaded:
    """Python's reader forgives more than DuckDB's, and names the line of what it does not."""
    if sum(source.size for source in sources) > limits.DATA_FILE_BYTES:
        raise InputError(
            f"Cannot read {name}. {cause.message}", hint="Correct the file, or split it into smaller ones."
        )
    return Loaded.of(sources, name)


def _casts_alike(cell: str, meaning: Meaning) -> bool:
    if meaning.type in ("int", "float"):
        return bool(meaning.values[cell] == float(cell))
    return meaning.type != "date" or not re.fullmatch(_NUMBER, cell)
