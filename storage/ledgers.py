"""What the library remembers of each function's exchanges with folders."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import ledgers, records


@dataclass(frozen=True)
class StoredLedger:
    entries: dict[str, list[Any]] = field(default_factory=dict)
    """The history that the library has written or taken: each entry's key, value and parents, by id."""
    base: dict[str, str] = field(default_factory=dict)
    """A digest of each fact as the library then had it. What differs now was changed here since."""
    unsent: list[str] = field(default_factory=list)
    """The entries that no folder has had yet."""
    loose: dict[str, list[str]] = field(default_factory=dict)
    """By a digest of each folder's path: the entries that stand for edits of the source file there."""


def load_ledger(database: Database, ref: str) -> StoredLedger:
    with database.read() as connection:
        row = connection.execute(sa.select(ledgers).where(ledgers.c.ref == ref)).first()
    return StoredLedger(*map(json.loads, row[1:])) if row else StoredLedger()


def keep_ledger(connection: sa.Connection, ref: str, ledger: StoredLedger) -> None:
    connection.execute(ledgers.delete().where(ledgers.c.ref == ref))
    connection.execute(ledgers.insert(), {"ref": ref, **{k: json.dumps(v) for k, v in vars(ledger).items()}})


def shared_with(database: Database, folder: str) -> list[str]:
    """The functions in use that this folder has held."""
    query = sa.select(ledgers.c.ref, ledgers.c.loose).join(records).where(~records.c.archived)
    with database.read() as connection:
        return sorted(ref for ref, loose in connection.execute(query) if folder in json.loads(loose))
