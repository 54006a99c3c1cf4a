"""The tokens of the search indexes that machines keep in files."""

from __future__ import annotations

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import search_snapshots


def knows_snapshot(database: Database, token: str) -> bool:
    """False for one that was made from another database, or after the backup that this one came from."""
    query = sa.select(search_snapshots).where(search_snapshots.c.token == token)
    with database.read() as connection:
        return connection.execute(query).first() is not None


def note_snapshot(database: Database, token: str) -> None:
    """The one that it replaces stays known, since a process may be opening that just now."""
    with database.write() as connection:
        connection.execute(search_snapshots.insert(), {"token": token})
