"""Observing the inputs of one call, as the readers open them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakKeyDictionary

from functionz.files.observe.columns import Counts
from functionz.files.observe.observations import MOST_INPUTS, SeenInput
from functionz.files.observe.watching import Needs, Watch
from functionz.files.options import PathLike, split_options
from functionz.files.sources import Location, Source, name_of
from functionz.files.table import Loaded, Table
from functionz.files.usage import texts_among


@dataclass
class Witness:
    needs: Needs
    files: Mapping[str, Sequence[str]]
    """The locations that each parameter was given."""
    seen: list[SeenInput] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """What `read_text` gave for each of those locations."""
    opened: set[str] = field(default_factory=set)
    """Those that were read as a table, in whole or in part."""
    read: set[Path] = field(default_factory=set)
    """The plain files that were read as a table or as text."""
    documents: dict[str, dict[str, str]] = field(default_factory=dict)
    """By parameter, the name and the text of each PDF or docx that was read by itself."""
    workbooks: dict[str, Source] = field(default_factory=dict)
    """By an input's key, the workbook that it is a sheet of, unless the caller chose that sheet."""
    tables: set[str] = field(default_factory=set)
    """Where each table in memory came from, as its `Grid` says."""
    _met: set[object] = field(default_factory=set)

    def meet(self, table: Table, location: Location, sources: Sequence[Source], gets_text: bool) -> None:
        """Observe the table now, or have it observed when DuckDB reads it."""
        key = self._key(location, sources[0].options.sheet)
        self.read.update(source.member.path for source in sources)
        if isinstance(table, Loaded):
            self.tables.add(table.grid.source)
            [first, *others] = sources
            if first.member.kind == "workbook" and not (others or first.options.source or self._chose(first)):
                self.workbooks[key] = first
        identity = (key, *(source.member for source in sources))
        if identity not in self._met and len(self._met) < MOST_INPUTS:
            self._met.add(identity)
            self.watch(table, SeenInput(key, name_of(location)), sources, gets_text)

    def meet_text(self, location: PathLike, sources: Sequence[Source], text: str) -> None:
        self.read.update(source.member.path for source in sources)
        for parameter, locations in self.files.items():
            if location in locations:
                self.texts[str(location)] = text
            is_document = len(sources) == 1 and sources[0].member.kind in ("pdf", "docx")
            if is_document and any(_path(location).is_relative_to(_path(given)) for given in locations):
                self.documents.setdefault(parameter, {})[sources[0].name] = text

    def watch(self, table: Table, start: SeenInput, sources: Sequence[Source], gets_text: bool) -> None:
        watch = Watch(self.needs, start, sources, self.seen.append, gets_text, len(self.files) > 1)
        if isinstance(table, Loaded):
            watch.look(table, Counts.of)
        else:
            waiting[table] = watch

    def _chose(self, source: Source) -> bool:
        given = [split_options(one)[1].sheet for locations in self.files.values() for one in locations]
        sheet = source.options.sheet
        return sheet is not None and str(sheet) in {
            *map(str, given),
            *texts_among(self.needs.arguments.values()),
        }

    def _key(self, location: Location, sheet: str | int | None) -> str:
        paths = [_path(item) for item in (location if isinstance(location, (list, tuple)) else [location])]  # type: ignore[arg-type]
        key, chosen = "", None
        for parameter, locations in self.files.items():
            for given in locations:
                if any(path.is_relative_to(_path(given)) for path in paths):
                    self.opened.add(given)
                    if not key.isidentifier():
                        key = parameter if _path(given) in paths else f"{parameter}/"
                        chosen = split_options(given)[1].sheet
        if not key.isidentifier():  # next month's file differs from this one's in its digits
            key += re.sub(r"\d+", "#", paths[0].name)
        return key if sheet in (None, chosen) else f"{key}, sheet {sheet}"


def _path(location: PathLike) -> Path:
    return Path(os.path.abspath(split_options(location)[0]))  # noqa: PTH100 - a link is not followed


current: ContextVar[Witness | None] = ContextVar("witness", default=None)
waiting: WeakKeyDictionary[Table, Watch] = WeakKeyDictionary()
"""The tables that are to be observed once DuckDB has them."""
