"""Reading a library a page at a time, for browsing. A page's cost does not follow the library's size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from functionz.core.records import BUILTIN, BodyKind, Evidence, Record
from functionz.storage.database import Database
from functionz.storage.records import ACTIVE_VERSIONS, load_records
from functionz.storage.tables import dependencies, records, tags, tallies, triggers, versions

_SHIPPED = sa.func.substr(records.c.ref, 1, len(BUILTIN)) == BUILTIN


class Portion(StrEnum):
    OWN = "own"
    BUILTIN = "builtin"
    ARCHIVED = "archived"
    ALL = "all"
    """What can be run by its short name: the user's, and the built-ins that none of those shadows."""


class Sorting(StrEnum):
    NEWEST = "newest"
    NAME = "name"
    USED = "used"


@dataclass(frozen=True)
class Shelf:
    """A part of the library. A filter left `None` matches anything."""

    scope: Portion = Portion.OWN
    kind: BodyKind | None = None
    evidence: Evidence | None = None
    tag: str | tuple[str, ...] | None = None
    """With several, a record needs them all."""


@dataclass(frozen=True, order=True)
class Edge:
    """`start` calls `end` or, for a trigger, sets it off. Either may name what does not exist yet."""

    start: str
    end: str
    trigger: bool = False


class ShelfStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def refs(self, shelf: Shelf, order: Sorting, limit: int | None = None, offset: int = 0) -> list[str]:
        query = _narrowed(sa.select(records.c.ref), shelf)
        if order is Sorting.USED:
            query = query.outerjoin(tallies, tallies.c.ref == records.c.ref)
            query = query.order_by(sa.func.coalesce(tallies.c.calls, 0).desc())
        elif order is Sorting.NEWEST:
            query = query.order_by(records.c.created.desc())
        elif shelf.scope is Portion.ALL:
            query = query.order_by(_SHIPPED)
        return self._column(query.order_by(records.c.ref).limit(limit).offset(offset))

    def count(self, shelf: Shelf) -> int:
        return int(self._column(_narrowed(sa.select(sa.func.count()).select_from(records), shelf))[0])

    def load(self, refs: Sequence[str]) -> list[Record]:
        """The active versions, in the order of `refs`."""
        with self._database.read() as connection:
            loaded = load_records(connection, ACTIVE_VERSIONS.where(records.c.ref.in_(refs)))
        found = {record.ref: record for record in loaded}
        return [found[ref] for ref in refs if ref in found]

    def tags(self, limit: int) -> list[str]:
        """The commonest ones."""
        query = sa.select(tags.c.tag).group_by(tags.c.tag).order_by(sa.func.count().desc(), tags.c.tag)
        return self._column(query.limit(limit))

    def evidence(self) -> dict[Evidence, int]:
        """How many of the user's records stand at each level."""
        query = sa.select(versions.c.evidence, sa.func.count()).join_from(records, versions)
        query = query.where(versions.c.number == records.c.active, ~records.c.archived, ~_SHIPPED)
        with self._database.read() as connection:
            counts = {row[0]: row[1] for row in connection.execute(query.group_by(versions.c.evidence))}
        return {level: counts.get(level.value, 0) for level in Evidence}

    def birth_times(self) -> list[float]:
        """When each of the user's records was first saved, oldest first."""
        return self._column(_narrowed(sa.select(records.c.created), Shelf()).order_by(records.c.created))

    def secret_holders(self) -> dict[str, list[str]]:
        """For each secret that an active version asks for, the records that do."""
        query = sa.select(records.c.ref, versions.c.secrets).join_from(records, versions)
        query = query.where(versions.c.number == records.c.active, ~records.c.archived)
        holders: dict[str, list[str]] = {}
        with self._database.read() as connection:
            for ref, names in connection.execute(
                query.where(versions.c.secrets != []).order_by(records.c.ref)
            ):
                for name in names:
                    holders.setdefault(name, []).append(ref)
        return holders

    def links(self) -> list[Edge]:
        """The calls and triggers that the user's records declare. A pinned dependency counts as its name."""
        found = []
        with self._database.read() as connection:
            for other in (dependencies.c.target, triggers.c.source):
                query = sa.select(records.c.ref, other).join_from(records, other.table)
                query = query.where(~records.c.archived, ~_SHIPPED).order_by(records.c.ref, other)
                for ref, name in connection.execute(query):
                    is_call = other.table is dependencies
                    found.append(Edge(ref, name.partition("@")[0]) if is_call else Edge(name, ref, True))
        return found

    def _column(self, query: sa.Select[Any]) -> list[Any]:
        with self._database.read() as connection:
            return list(connection.scalars(query))


def _narrowed(query: sa.Select[Any], shelf: Shelf) -> sa.Select[Any]:
    query = query.where(records.c.archived == (shelf.scope is Portion.ARCHIVED))
    if shelf.scope is Portion.ALL:
        own = records.alias()
        shadowed = sa.exists().where(
            own.c.ref == sa.func.substr(records.c.ref, len(BUILTIN) + 1), ~own.c.archived
        )
        query = query.where(~_SHIPPED | ~shadowed)
    else:
        query = query.where(_SHIPPED if shelf.scope is Portion.BUILTIN else ~_SHIPPED)
    wanted = {"kind": shelf.kind, "evidence": shelf.evidence}
    if filters := [versions.c[name] == value.value for name, value in wanted.items() if value]:
        active = (versions.c.ref == records.c.ref) & (versions.c.number == records.c.active)
        query = query.where(sa.exists().where(active, *filters))
    for tag in (shelf.tag,) if isinstance(shelf.tag, str) else shelf.tag or ():
        query = query.where(sa.exists().where(tags.c.ref == records.c.ref, tags.c.tag == tag))
    return query
