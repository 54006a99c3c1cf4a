"""Reading records."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import NotFound
from functionz.core.grants import Grants, SandboxPolicy
from functionz.core.packages import Requirements
from functionz.core.records import (
    BUILTIN,
    BodyKind,
    Definition,
    Evidence,
    Example,
    Import,
    Origin,
    Provenance,
    Record,
)
from functionz.core.term import Args
from functionz.storage.database import Database
from functionz.storage.tables import dependencies, example_files, examples, records, tags, triggers, versions

_BATCH = 500  # names in one IN clause

ALL_VERSIONS = sa.select(versions, records.c.active, records.c.archived, records.c.provisional).join_from(
    records, versions
)
ACTIVE_VERSIONS = ALL_VERSIONS.where(versions.c.number == records.c.active)


class RecordStore:
    """Takes full names (`ref`). Shadowing and caching are the registry's."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def generation(self) -> int:
        return self.database.generation()

    def get(self, ref: str, version: int | None = None) -> Record | None:
        query = ACTIVE_VERSIONS if version is None else ALL_VERSIONS.where(versions.c.number == version)
        return next(iter(self.select(query.where(records.c.ref == ref))), None)

    def versions(self, ref: str) -> list[Record]:
        """Oldest first."""
        return self.select(ALL_VERSIONS.where(records.c.ref == ref).order_by(versions.c.number))

    def active(self, *, builtin: bool | None = None, archived: bool = False) -> list[Record]:
        """Each name's active version, by name."""
        query = ACTIVE_VERSIONS.where(records.c.archived == archived).order_by(records.c.ref)
        if builtin is not None:
            query = query.where((versions.c.origin == Origin.BUILTIN.value) == builtin)
        return self.select(query)

    def select(self, query: sa.Select[Any]) -> list[Record]:
        """The records of a query that narrows `ALL_VERSIONS` or `ACTIVE_VERSIONS`."""
        with self.database.read() as connection:
            return load_records(connection, query)

    def refs(self) -> list[str]:
        return self._column(sa.select(records.c.ref).where(~records.c.archived))

    def declared(self, ref: str) -> str:
        """The hash that a script last registered under this name, or ""."""
        return "".join(self._column(sa.select(records.c.declared).where(records.c.ref == ref)))

    def has_own(self) -> bool:
        """Whether there is anything here but built-ins."""
        own = sa.select(records.c.ref).where(~records.c.archived, ~records.c.ref.startswith(BUILTIN))
        return bool(self._column(own.limit(1)))

    def dependents(self, name: str, *, pinned: bool = False) -> list[str]:
        """Who calls `name` directly. Those that name a version count only if `pinned`."""
        target = dependencies.c.target
        pins = target.startswith(f"{name}@", autoescape=True) if pinned else sa.false()
        return self._linked(dependencies, (target == name) | pins)

    def triggered_by(self, name: str) -> list[str]:
        """Who runs after `name` succeeds."""
        return self._linked(triggers, triggers.c.source == name)

    def examples(self, ref: str) -> list[Example]:
        query = sa.select(examples).where(examples.c.ref == ref).order_by(examples.c.id)
        with self.database.read() as connection:
            rows = connection.execute(query).all()
        return [Example(Args(tuple(row.args), row.kwargs), row.expected, row.binding) for row in rows]

    def examples_naming(self, words: Iterable[str]) -> list[str]:
        """The stored text of each example that has any of these words in it."""
        args, kwargs, expected = (sa.cast(part, sa.Text) for part in examples.c["args", "kwargs", "expected"])
        text = args + kwargs + expected
        return self._column(sa.select(text).where(sa.or_(*map(text.contains, words))))

    def example_file(self, digest: str) -> bytes:
        with self.database.read() as connection:
            content = connection.scalar(
                sa.select(example_files.c.content).where(example_files.c.digest == digest)
            )
        if content is None:
            raise NotFound("The library does not have this example's file.", hint="Delete the example.")
        return zlib.decompress(content)

    def _linked(self, links: sa.Table, condition: sa.ColumnElement[bool]) -> list[str]:
        query = sa.select(records.c.ref).distinct().join_from(records, links)
        return self._column(query.where(condition, ~records.c.archived).order_by(records.c.ref))

    def _column(self, query: sa.Select[Any]) -> list[str]:
        with self.database.read() as connection:
            return list(connection.scalars(query))


def load_records(connection: sa.Connection, query: sa.Select[Any]) -> list[Record]:
    rows = connection.execute(query).all()
    refs = list({row.ref for row in rows})
    tagged, sources = grouped(connection, tags.c.tag, refs), grouped(connection, triggers.c.source, refs)
    return [_record(row, tagged[row.ref], sources[row.ref]) for row in rows]


def grouped(connection: sa.Connection, column: sa.Column[Any], refs: Sequence[str]) -> dict[str, list[Any]]:
    """One column of a table that has `ref`, as a sorted list for each of `refs`."""
    found: dict[str, list[Any]] = defaultdict(list)
    ref = column.table.c.ref
    for start in range(0, len(refs), _BATCH):
        query = sa.select(ref, column).where(ref.in_(refs[start : start + _BATCH])).order_by(column)
        for name, value in connection.execute(query):
            found[name].append(value)
    return found


def _record(row: sa.Row[Any], tagged: Iterable[str], sources: Iterable[str]) -> Record:
    return Record(
        name=row.ref.removeprefix(BUILTIN),
        version=row.number,
        definition=Definition(
            kind=BodyKind(row.kind),
            body=row.body,
            parameters=row.parameters,
            dependencies=tuple(row.dependencies),
            imports=tuple(Import(*item) for item in row.imports),
            secrets=tuple(row.secrets),
            needs=tuple(row.needs),
            pure=row.pure,
            packages=Requirements(*row.packages or ()),
        ),
        description=row.description,
        metadata=row.metadata,
        evidence=Evidence(row.evidence),
        provenance=Provenance(Origin(row.origin), row.author, row.request, row.run_id),
        granted=Grants(frozenset(row.granted)),
        policy=SandboxPolicy(**row.policy),
        created=datetime.fromtimestamp(row.created, UTC),
        active=row.number == row.active,
        tags=tuple(tagged),
        triggers=tuple(sources),
        archived=row.archived,
        provisional=row.provisional,
    )
