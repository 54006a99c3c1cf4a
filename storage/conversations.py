"""Saved conversations."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from functionz.core.messages import Message
from functionz.errors import Conflict
from functionz.storage.database import Database
from functionz.storage.tables import conversations


@dataclass(frozen=True)
class SavedConversation:
    history: list[Message]
    state: dict[str, Any]
    revision: int


class ConversationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> SavedConversation | None:
        with self._database.read() as connection:
            row = connection.execute(sa.select(conversations).where(conversations.c.name == name)).first()
        return None if row is None else SavedConversation(row.history, row.state, row.revision)

    def names(self) -> list[str]:
        """The most recently saved first."""
        query = sa.select(conversations.c.name).order_by(conversations.c.updated.desc())
        with self._database.read() as connection:
            return list(connection.scalars(query))

    def save(self, name: str, history: list[Message], state: dict[str, Any], based_on: int | None) -> int:
        """Store it and return its revision. `based_on` is the one it replaces: 0 for none, `None` for any."""
        content = {"updated": time.time(), "history": history, "state": state}
        insert = self._database.insert(conversations).values(name=name, revision=1, **content)
        statement = insert.on_conflict_do_update(
            index_elements=["name"],
            set_={"revision": conversations.c.revision + 1, **{key: insert.excluded[key] for key in content}},
            where=None if based_on is None else conversations.c.revision == based_on,
        )
        with self._database.write() as connection:
            revision: int | None = connection.scalar(statement.returning(conversations.c.revision))
        if revision is None:
            raise Conflict(
                f"The conversation {name!r} holds messages that this session has not seen.",
                hint="Load it first, save under another name, or pass overwrite=True.",
            )
        return revision

    def delete(self, name: str) -> bool:
        """Whether there was one."""
        with self._database.write() as connection:
            return connection.execute(conversations.delete().where(conversations.c.name == name)).rowcount > 0
