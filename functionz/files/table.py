"""A table whose columns have their meanings, and the kind that is small enough to hold in Python."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from functionz.files import remarks
from functionz.files.columns import Cells, Meaning, meanings
from functionz.files.dates import in_utc
from functionz.files.options import TableOptions
from functionz.files.remarks import Doubt
from functionz.files.rows import Grid, fold
from functionz.files.sources import Source
from functionz.files.stacking import stack

if TYPE_CHECKING:
    import pandas as pd

    from functionz.files.database import Engine, Misfit

_COUNTED = (str, int, float)
_SQL_TYPES = {"int": "bigint", "float": "double", "bool": "boolean"}


class Table(ABC):
    names: Sequence[str]
    meanings: Sequence[Meaning]
    notes: Sequence[str] = ()
    layout_doubts: Sequence[Doubt] = ()
    is_plain = True
    files: Sequence[Path] = ()
    """What DuckDB has to read."""

    @property
    def doubts(self) -> dict[str, Doubt]:
        """By the name of the column."""
        found = {
            name: replace(doubt, column=name)
            for doubt in self.layout_doubts
            for name in self.names
            if fold(name) == fold(doubt.column)
        }
        return found | {meaning.doubt.column: meaning.doubt for meaning in self.meanings if meaning.doubt}

    @property
    def sample(self) -> Table:
        """Its first rows at least, `Loaded` where its cells are text."""
        return self

    @abstractmethod
    def select(self, database: Engine) -> str:
        """SQL for its rows, in order, with the columns named c0, c1 and so on."""

    def fingerprinted(self, database: Engine) -> str:
        """`select`, with a last column `whole`: a hash of the row."""
        return f"select *, hash(*columns(*)) whole from ({self.select(database)})"

    def frame_from(self, database: Engine) -> pd.DataFrame:
        return database.frame(self.select(database))

    def prepared(self, database: Engine, used: Collection[str]) -> Table:
        """The table to select from, once whatever the `used` columns need has been looked at."""
        return self

    def corrected(self, database: Engine, misfit: Misfit) -> Table | None:
        """The table to select from instead, if the cell that did not fit was its own."""
        return None

    def report(self, is_used: Callable[[str], object], stop: bool = True) -> None:
        """Say what was left out and assumed. A doubt about a used column may `stop` the work."""
        audience = remarks.current.get()
        for note in self.notes:
            audience.hear("note", note)
        doubts, columns = self.doubts, zip(self.names, self.meanings, strict=True)
        assumed = {name: meaning.assumption for name, meaning in columns if meaning.assumption}
        used = set(filter(is_used, self.names)) if doubts or assumed else set()
        for name, doubt in doubts.items():
            if name not in used:
                audience.hear_unused(doubt, blind=not used)
            elif stop:
                raise doubt.error()
        for name in [name for name in assumed if name in used] or assumed:
            audience.hear("assumption", assumed[name])


class Loaded(Table):
    """Every cell is in memory, and the rules have seen each."""

    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self.grid, self.names, self.notes, self.is_plain = grid, grid.names, grid.notes, grid.is_plain
        self.layout_doubts = grid.doubts
        self.cells = [_tally(grid, index) for index in range(len(grid.names))]
        self.meanings = meanings(self.cells, grid, options)

    @classmethod
    def of(cls, sources: Sequence[Source], name: str) -> Loaded:
        options = shared_options(sources)
        grids = [source.grid() for source in sources]
        return cls(stack(grids, [source.name for source in sources], name, options.source), options)

    def values(self, index: int) -> list[Any]:
        """A column as rows hold it."""
        cells, meaning = self.grid.columns[index], self.meanings[index]
        value = meaning.values.get
        if not self.cells[index].others:
            return list(map(value, cells, cells))
        as_text = meaning.type == "text"
        return [
            value(cell, cell)
            if type(cell) in _COUNTED
            else str(cell)
            if as_text and cell is not None
            else cell
            for cell in cells
        ]

    def rows(self) -> Iterable[Sequence[Any]]:
        return zip(*map(self.values, range(len(self.names))), strict=True)

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        columns = {
            name: _array(self.values(at), self.meanings[at].type) for at, name in enumerate(self.names)
        }
        return pd.DataFrame(columns, copy=False)

    def frame_from(self, database: Engine) -> pd.DataFrame:
        return self.frame()

    def select(self, database: Engine) -> str:
        import pandas as pd

        columns, casts = {}, []
        for index, meaning in enumerate(self.meanings):
            values, kind = self.values(index), sql_type(meaning)
            if meaning.type == "json":
                kind = "json" if self.cells[index].others & {dict, list} else "varchar"
                spell: Callable[[Any], str] = json.dumps if kind == "json" else str
                values = [None if value is None else spell(value) for value in values]
            columns[f"c{index}"] = _array(values, "text" if meaning.type == "json" else meaning.type)
            casts.append(f"c{index}::{kind} c{index}")
        frame = pd.DataFrame(columns or {"c0": []})  # SQL has no table without columns
        return f"select {', '.join(casts) or 'c0'} from {database.hold(frame)}"


def shared_options(sources: Sequence[Source]) -> TableOptions:
    """What is said of the columns of files that are read as one. A file's name is text, whatever it is."""
    options = next((s.options for s in sources if s.options != TableOptions()), sources[0].options)
    return replace(options, text=(*options.text, options.source)) if options.source else options


def sql_type(meaning: Meaning) -> str:
    if meaning.type == "date":
        return "timestamp" if any(value and "T" in value for value in meaning.values.values()) else "date"
    if meaning.type == "int" and any(value and abs(value) >= 2**63 for value in meaning.values.values()):
        return "double"
    return _SQL_TYPES.get(meaning.type, "varchar")


def _tally(grid: Grid, index: int) -> Cells:
    cells = grid.columns[index]
    others = frozenset(map(type, cells)) - {*_COUNTED, type(None)}
    counts = Counter([cell for cell in cells if type(cell) in _COUNTED] if others else cells)
    del counts[None]
    return Cells(grid.names[index], counts, lambda cell: grid.place(cells.index(cell)), others)


def _array(values: list[Any], kind: str) -> Any:
    """With the dtype that pandas itself would give, so that SciPy and scikit-learn take it."""
    import numpy as np
    import pandas as pd

    if kind == "text":
        return pd.array(values, dtype="str")
    if kind == "date":
        return np.array([value and in_utc(value) for value in values], dtype="datetime64[us]")
    if kind in ("int", "bool") and None not in values and max(map(abs, values), default=0) < 2**63:
        return np.array(values, dtype="int64" if kind == "int" else bool)
    return np.array(values, dtype=float) if kind in ("int", "float") else pd.Series(values, dtype=object)
