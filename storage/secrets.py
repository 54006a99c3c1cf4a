"""Encrypted secrets. Their key is never in the database."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import secrets


class SecretStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def tokens(self) -> dict[str, str]:
        with self._database.read() as connection:
            return {row.name: row.token for row in connection.execute(sa.select(secrets))}

    def put(self, tokens: Mapping[str, str]) -> None:
        with self._database.change() as (connection, _):
            for name, token in tokens.items():
                connection.execute(secrets.delete().where(secrets.c.name == name))
                connection.execute(secrets.insert(), {"name": name, "token": token, "updated": time.time()})

    def rewrite(self, edit: Callable[[str], str | None]) -> list[str]:
        """Replace each token that `edit` gives a new one for, in one transaction, and give their names."""
        with self._database.change() as (connection, _):
            rows = connection.execute(sa.select(secrets).order_by(secrets.c.name)).all()
            new = {row.name: token for row in rows if (token := edit(row.token))}
            for name, token in new.items():
                connection.execute(secrets.update().where(secrets.c.name == name), {"token": token})
        return list(new)

    def delete(self, name: str) -> bool:
        with self._database.change() as (connection, _):
            return connection.execute(secrets.delete().where(secrets.c.name == name)).rowcount > 0
