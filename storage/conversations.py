"""The conversation store: saved sessions in the library, and agents' memories in a SQLite file."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import Conflict, StorageError
from functionz.core.messages import Message, Recollection
from functionz.storage.tables import conversations

_LOCK_WAIT_SECONDS = 10

# The file may be the user's own database, so the table has a name that will not be taken there.
_memories = conversations.to_metadata(sa.MetaData(), name="functionz_conversations")
_memories.append_column(sa.Column("expires", sa.Double, index=True))


@dataclass(frozen=True)
class SavedConversation:
    history: list[Message]
    state: dict[str, Any]
    revision: int


@dataclass(frozen=True)
class ConversationStore:
    """Works within the transaction of its connection."""

    connection: sa.Connection
    table: sa.Table = conversations

    def get(self, name: str) -> SavedConversation | None:
        row = self.connection.execute(self.table.select().where(self.table.c.name == name)).first()
        return None if row is None else SavedConversation(row.history, row.state, row.revision)

    def names(self) -> list[str]:
        """The most recently saved first."""
        return list(
            self.connection.scalars(sa.select(self.table.c.name).order_by(self.table.c.updated.desc()))
        )

    def save(
        self, name: str, history: list[Message], state: dict[str, Any], based_on: int | None, **columns: Any
    ) -> int:
        """Store it and return its revision. `based_on` is the one it replaces: 0 for none, `None` for any."""
        content = {"updated": time.time(), "history": history, "state": state, **columns}
        dialect, stored = (
            import_module(f"sqlalchemy.dialects.{self.connection.dialect.name}"),
            self.table.c.revision,
        )
        insert = dialect.insert(self.table).values(name=name, revision=1, **content)
        statement = insert.on_conflict_do_update(
            index_elements=["name"],
            set_={"revision": stored + 1, **{key: insert.excluded[key] for key in content}},
            where=None if based_on is None else stored == based_on,
        )
        revision: int | None = self.connection.scalar(statement.returning(stored))
        if revision is None:
            raise Conflict(
                f"The conversation {name!r} holds messages that this session has not seen.",
                hint="Load it first, save under another name, or pass overwrite=True.",
            )
        return revision

    def delete(self, name: str) -> bool:
        """Whether there was one."""
        return self.connection.execute(self.table.delete().where(self.table.c.name == name)).rowcount > 0


@dataclass(frozen=True)
class MemoryFile:
    """A store in a file of its own, which libraries may share. `state` says when each exchange ends."""

    path: Path

    def read(self, key: str) -> list[Recollection]:
        with self._opened() as store:
            return _recalled(store, key)

    def append(self, key: str, exchange: Recollection, size: int, now: float) -> None:
        with self._opened() as store:
            _keep(store, key, [one for one in (*_recalled(store, key), exchange) if one.is_live(now)][-size:])
            store.connection.execute(_memories.delete().where(_memories.c.expires <= now))

    @contextmanager
    def _opened(self) -> Iterator[ConversationStore]:
        url = sa.URL.create("sqlite", database=str(self.path.absolute()))
        engine = sa.create_engine(url, connect_args={"timeout": _LOCK_WAIT_SECONDS}, poolclass=sa.NullPool)
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                _memories.create(connection, checkfirst=True)
                _migrate(store := ConversationStore(connection, _memories))
                yield store
        except (OSError, sa.exc.DBAPIError) as error:
            message = f"The memory in {self.path} cannot be used: {getattr(error, 'orig', error)}."
            raise StorageError(message, hint="Check the file, or set memory.path to another.") from error


def _recalled(store: ConversationStore, key: str) -> list[Recollection]:
    if (saved := store.get(key)) is None:
        return []
    texts = [message["content"] for message in saved.history]
    return list(map(Recollection, texts[::2], texts[1::2], saved.state["expires"]))


def _keep(store: ConversationStore, key: str, exchanges: list[Recollection]) -> None:
    ends: list[Any] = [one.expires for one in exchanges]
    history = [message for one in exchanges for message in one.messages()]
    store.save(key, history, {"expires": ends}, None, expires=None if None in ends else max(ends, default=0))


def _migrate(store: ConversationStore) -> None:
    """Take in the table of release 0.1.0, which has a row for each exchange."""
    if sa.inspect(store.connection).has_table("exchanges"):
        run = store.connection.exec_driver_sql
        rows = run("SELECT key, exchange FROM exchanges ORDER BY key, id").all()
        for key, old in groupby(rows, lambda row: row.key):
            _keep(
                store,
                key,
                [*_recalled(store, key), *(Recollection(*json.loads(row.exchange)) for row in old)],
            )
        run("DROP TABLE exchanges")
