"""Parquet, whose columns have their types already."""

from __future__ import annotations

from collections.abc import Sequence

from functionz.files.columns import Meaning
from functionz.files.database import Engine, connect, literal
from functionz.files.parquet_cells import cell_at, rows_of, schema_of
from functionz.files.rows import distinct_names, fold
from functionz.files.sources import Source
from functionz.files.stacking import align, briefly, check_free, gaps
from functionz.files.table import Table, shared_options

_TYPES = {"BOOLEAN": "bool", "DATE": "date", "TIMESTAMP": "date", "DOUBLE": "float", "FLOAT": "float"}


class Parquet(Table):
    def __init__(self, sources: Sequence[Source], name: str) -> None:
        self._sources, self._options = sources, shared_options(sources)
        self.files = [source.member.path for source in sources]
        with connect(self.files) as database:
            self._schemas = [schema_of(database, source.member) for source in sources]
            names, self._places = align(
                [distinct_names(own for own, _ in schema) for schema in self._schemas]
            )
            self.notes = briefly(gaps([source.name for source in sources], names, self._places))
            if column := self._options.source:
                check_free(column, names, name)
            self.names = [*names, column] if column else names
            described = database.rows(f"describe {self.select(database)}")
        self.meanings = [Meaning(_type(kind)) for _, kind, *_ in described]

    def select(self, database: Engine) -> str:
        selects = []
        as_text = set(map(fold, self._options.text))
        for source, schema, own in zip(self._sources, self._schemas, self._places, strict=True):
            cells = [cell_at(own[at], schema) if at in own else "null" for at in range(len(self.names))]
            if self._options.source:
                cells[-1] = literal(source.name)
            casts = ["::varchar" * (fold(name) in as_text) for name in self.names]
            columns = ", ".join(f"{cell}{casts[at]} c{at}" for at, cell in enumerate(cells))
            selects.append(f"select {columns} from {rows_of(database, source.member)}")
        return " union all ".join(selects)


def _type(kind: str) -> str:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "JSON")):
        return "json"
    if kind.startswith("DECIMAL"):
        return "float"
    return "int" if kind.endswith(("INT", "INTEGER")) else _TYPES.get(kind, "text")
