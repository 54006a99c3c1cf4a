"""Solved requests, kept by their shape."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from functionz.storage.changes import Change, changing
from functionz.storage.database import Database
from functionz.storage.tables import wordings


@dataclass(frozen=True)
class Wording:
    key: str
    """Equal for two requests that would match the same later ones."""
    shape: str
    """A digest of the words around the values, to look candidates up by."""
    ref: str
    request: str
    pattern: Any
    """How values become arguments. Only the builder reads it."""


def keep_wording(change: Change, wording: Wording) -> None:
    change.connection.execute(wordings.delete().where(wordings.c.key == wording.key))
    change.connection.execute(wordings.insert(), {**asdict(wording), "created": time.time()})
    change.mark(wording.ref)


def drop_wording(change: Change, wording: Wording) -> None:
    """Unless it has gone to another function since."""
    change.connection.execute(
        wordings.delete().where(wordings.c.key == wording.key, wordings.c.ref == wording.ref)
    )
    change.mark(wording.ref)


class WordingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def with_shape(self, shape: str) -> list[Wording]:
        return self._select(wordings.c.shape == shape)

    def of(self, ref: str) -> list[Wording]:
        """Oldest first."""
        return self._select(wordings.c.ref == ref)

    def keep(self, wording: Wording) -> None:
        with changing(self._database) as change:
            keep_wording(change, wording)

    def forget(self, wording: Wording) -> None:
        with changing(self._database) as change:
            drop_wording(change, wording)

    def _select(self, condition: sa.ColumnElement[bool]) -> list[Wording]:
        query = sa.select(wordings).where(condition).order_by(wordings.c.created)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return [Wording(row.key, row.shape, row.ref, row.request, row.pattern) for row in rows]
