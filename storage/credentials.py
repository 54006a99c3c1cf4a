"""Sign-ins and run-only tokens. Only a digest of each is kept, so the database holds no way in."""

from __future__ import annotations

import hashlib
import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from functionz.core.errors import Conflict, InputError, NotFound, did_you_mean
from functionz.storage.database import Database
from functionz.storage.tables import credentials, token_runs

SIGN_IN_SECONDS = 30 * 86_400

_TOKEN_PREFIX = "fzr_"
_IS_SIGN_IN = credentials.c.name.is_(None)


@dataclass(frozen=True)
class RunToken:
    digest: str
    name: str
    records: list[str]
    """What it may run, each as `name` or `name@3`."""
    created: float


class CredentialStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sign_in(self) -> str:
        """A new sign-in's secret."""
        secret, now = secrets.token_urlsafe(32), time.time()
        with self._database.write() as connection:
            expired = credentials.c.created < now - SIGN_IN_SECONDS
            connection.execute(credentials.delete().where(_IS_SIGN_IN, expired))
            connection.execute(credentials.insert().values(digest=_digest(secret), records=[], created=now))
        return secret

    def is_signed_in(self, secret: str) -> bool:
        return bool(self._rows(_IS_SIGN_IN, _holds(secret)))

    def sign_out(self, secret: str) -> None:
        with self._database.write() as connection:
            connection.execute(credentials.delete().where(_IS_SIGN_IN, _holds(secret)))

    def add_token(self, name: str, records: Iterable[str]) -> str:
        """A new run-only token, which cannot be had again."""
        if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
            raise InputError(
                f"{name!r} cannot name a token.", hint="Use up to 64 letters, digits and . @ - _"
            )
        secret = _TOKEN_PREFIX + secrets.token_urlsafe(32)
        token = RunToken(_digest(secret), name, list(dict.fromkeys(records)), time.time())
        insert = self._database.insert(credentials).values(vars(token)).on_conflict_do_nothing()
        with self._database.write() as connection:
            if connection.scalar(insert.returning(credentials.c.name)) is None:
                raise Conflict(
                    f"There is a token named {name} already.",
                    hint=f"Choose another name, or end that one: functionz token remove {name}",
                )
        return secret

    def token(self, secret: str) -> RunToken | None:
        found = self._rows(~_IS_SIGN_IN, _holds(secret)) if secret.startswith(_TOKEN_PREFIX) else []
        return RunToken(**found[0]._asdict()) if found else None

    def tokens(self) -> list[RunToken]:
        """Oldest first."""
        return [RunToken(**row._asdict()) for row in self._rows(~_IS_SIGN_IN)]

    def remove_token(self, name: str) -> None:
        with self._database.write() as connection:
            removed = connection.execute(credentials.delete().where(credentials.c.name == name)).rowcount
        if not removed:
            hint = did_you_mean(name, [token.name for token in self.tokens()])
            raise NotFound(f"There is no token named {name!r}.", hint=hint or "See: functionz token list")

    def add_run(self, token: RunToken, run_id: str) -> None:
        if not self._database.unwritable:  # there, a run leaves no trace to come back to
            with self._database.write() as connection:
                connection.execute(token_runs.insert().values(run_id=run_id, digest=token.digest))

    def has_run(self, token: RunToken, run_id: str) -> bool:
        if not run_id.isprintable():
            return False
        with self._database.read() as connection:
            query = sa.select(token_runs.c.digest).where(token_runs.c.run_id == run_id)
            return bool(connection.scalar(query) == token.digest)

    def _rows(self, *conditions: sa.ColumnElement[bool]) -> list[sa.Row[tuple[object, ...]]]:
        with self._database.read() as connection:
            query = credentials.select().where(*conditions).order_by(credentials.c.created)
            return list(connection.execute(query))


def _holds(secret: str) -> sa.ColumnElement[bool]:
    return credentials.c.digest == _digest(secret)


def _digest(secret: str) -> str:
    """No salt or slow hash: a secret is 256 random bits, never a password."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
