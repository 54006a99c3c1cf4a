"""Opening a library's database, keeping its schema current, and saying what went wrong with it."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from functionz.core.errors import ConfigError, StorageError
from functionz.core.text import sqlite_uri
from functionz.storage import tables
from functionz.storage.postgres import postgres_engine

T = TypeVar("T")

_LOCK_WAIT_SECONDS = 30
_MIGRATION_LOCK = 0x66756E637A  # any number that other programs on the server are unlikely to use
_alembic_lock = threading.Lock()  # Alembic keeps its context in module globals
_open: weakref.WeakSet[Database] = weakref.WeakSet()

_NEXT_GENERATION = (
    tables.library.update()
    .values(generation=tables.library.c.generation + 1)
    .returning(tables.library.c.generation)
)


class Database:
    """One library's database. Safe to share between threads. Every failure is a `StorageError`."""

    def __init__(
        self, url: str | os.PathLike[str], *, home: Path | None = None, lock_wait: float = _LOCK_WAIT_SECONDS
    ) -> None:
        """`url` is a SQLAlchemy URL, or the path of a SQLite file."""
        self.url = _parse(os.fspath(url))
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        near = Path(self.location).resolve().parent if self.is_sqlite else home
        self.lock_folder = near and near / ".functionz-running"
        """Where this machine's processes show each other that they are alive."""
        self._lock_wait = lock_wait
        self.read_only = False
        """Set it to refuse every `change` from this process. Runs are still logged."""
        self.unwritable = self.is_sqlite and _is_unwritable(Path(self.location))
        """The file system lets this process only read. What is stored still runs, but leaves no trace."""
        self.patience: float = 0
        """Seconds to wait for a server that is down. A person is told at once; a worker sits it out."""
        with self._explained():
            self.engine = (
                self._sqlite_engine() if self.is_sqlite else postgres_engine(self.url, lambda: self.patience)
            )
            try:
                self._make_current()
            except BaseException:
                self.close()
                raise
        _open.add(self)

    @property
    def location(self) -> str:
        """The file, or the URL without its password."""
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.difference_update_query(["password"]).render_as_string(hide_password=True)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """No transaction: each statement stands alone, which on a server makes it one round trip."""
        with self._explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction, for what no cache depends on, such as the log."""
        if self.unwritable:
            raise self._failure("it is read-only")
        with self._explained(), self.engine.begin() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def change(self) -> Iterator[tuple[sa.Connection, int]]:
        """A transaction on records or secrets, with its generation. Only one is open at a time anywhere."""
        if self.read_only:
            raise StorageError("The library is served read-only, so nothing in it can be changed.")
        with self.write() as connection:
            yield connection, connection.execute(_NEXT_GENERATION).scalar_one()

    def insist(self, action: Callable[[], T], seconds: float | None = None) -> T:
        """`action()`, again if the server went away, for `seconds` or `patience`. It must bear repeating."""
        deadline = time.monotonic() + (self.patience if seconds is None else seconds)
        while True:
            try:
                return action()
            except StorageError as error:
                passing = isinstance(error.__cause__, (sa.exc.OperationalError, sa.exc.TimeoutError))
                if not passing or time.monotonic() >= deadline:
                    raise
                time.sleep(0.25)

    def generation(self) -> int:
        """A number that grows with every `change`, in any process."""
        query = "SELECT generation FROM library"
        # Asked for each name that a run resolves, and far cheaper on the bare driver.
        failure = self.engine.dialect.loaded_dbapi.Error
        with suppress(failure, SQLAlchemyError), closing(self.engine.raw_connection()) as raw:
            try:
                return int(raw.execute(query).fetchall()[0][0])
            except failure:
                raw.invalidate()  # or the pool would try to reset it, and print why it cannot
        with self.read() as connection:  # which also explains a failure above
            return int(connection.exec_driver_sql(query).scalar_one())

    def insert(self, table: sa.Table) -> Any:
        """This dialect's INSERT, which has `on_conflict_do_update` and `on_conflict_do_nothing`."""
        return import_module(f"sqlalchemy.dialects.{self.engine.dialect.name}").insert(table)

    def close(self) -> None:
        self.engine.dispose()

    def _sqlite_engine(self) -> sa.Engine:
        if sqlite3.sqlite_version_info < (3, 35):  # which brought RETURNING
            raise StorageError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and a library needs 3.35 or later.",
                hint="Use a Python with a newer one, as uv's has, or set FUNCTIONZ_DB to PostgreSQL.",
            )
        path = Path(self.location)
        if self.unwritable:
            return self._reading_engine(path)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        engine = sa.create_engine(self.url, connect_args={"timeout": self._lock_wait}, max_overflow=-1)

        @sa.event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            # Under WAL, NORMAL survives a killed process. A power cut can lose the last commits, no more.
            try:
                connection.execute("PRAGMA synchronous=NORMAL")
                connection.execute("PRAGMA foreign_keys=ON")
                connection.execute(
                    "PRAGMA journal_size_limit=16000000"
                )  # or it stays as large as it ever was
            except sqlite3.Error:
                connection.close()  # or it would hold the file until it is collected
                raise

        return engine

    def _reading_engine(self, path: Path) -> sa.Engine:
        reading = partial(_reading, path, self._lock_wait)
        return sa.create_engine(self.url, creator=reading, poolclass=sa.NullPool)

    def _migrated_copy(self) -> Path:
        """Stands in, for as long as this process lasts, for an older library that cannot be changed."""
        path = Path(_throwaway_file())
        try:
            with closing(self.engine.raw_connection()) as old, closing(sqlite3.connect(path)) as copy:
                old.backup(copy)
        except sqlite3.Error as error:
            raise StorageError(
                f"{self.location} is read-only and of an older release, and copying it failed: {error}.",
                hint="Open it once where it can be written, or set TMPDIR to a folder that has room.",
            ) from error
        Database(path).close()
        return path

    def _make_current(self) -> None:
        with self.engine.connect() as connection:
            if (revision := self._revision(connection)) == tables.REVISION:
                return
        from functionz.storage import migrations

        if self.unwritable and revision in migrations.revisions():
            self.engine = self._reading_engine(self._migrated_copy())
            return
        with _alembic_lock, self.engine.connect() as connection:
            if self._revision(connection) not in (None, *migrations.revisions()):
                raise StorageError(
                    f"The library at {self.location} was made by a newer release of functionz.",
                    hint="Upgrade functionz to open it. It has not been changed.",
                )
            if self.is_sqlite:
                self._use_wal(connection)
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql("BEGIN")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            migrations.upgrade(connection)
            connection.commit()

    def _revision(self, connection: sa.Connection) -> str | None:
        present = set(sa.inspect(connection).get_table_names())
        if {"alembic_version", "library"} <= present:
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if "function_versions" in present:
            raise StorageError(
                f"{self.location} is a BabyAGI database, not a functionz library.",
                hint=f"Bring it into a library with: functionz import {self.location}",
            )
        if present if self.is_sqlite else present & {"alembic_version", *tables.metadata.tables}:
            raise StorageError(
                f"{self.location} holds another program's tables, not a functionz library.",
                hint="Point FUNCTIONZ_DB at a new or empty database. This one has not been changed.",
            )
        return None

    def _use_wal(self, connection: sa.Connection) -> None:
        # SQLite does not wait for a lock while it changes the journal mode, so first starts that race must.
        deadline = time.monotonic() + self._lock_wait
        while True:
            try:
                connection.exec_driver_sql("PRAGMA auto_vacuum=INCREMENTAL").close()  # takes on a new file
                connection.exec_driver_sql("PRAGMA journal_mode=WAL").close()
                return
            except DBAPIError as error:
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.StatementError as error:
            if not isinstance(error, DBAPIError) and error.orig is not None:
                raise error.orig from None  # a column type refused a value, and says why
            raise self._failure(str(error.orig)) from error
        except SQLAlchemyError as error:
            raise self._failure(str(error)) from error
        except OSError as error:
            if error.errno is None:
                raise
            raise self._failure(f"{error.strerror}: {error.filename}") from error

    def _failure(self, cause: str) -> StorageError:
        cause = cause.strip().splitlines()[0].rstrip(".")
        hint = next((hint for sign, hint in _REMEDIES if sign in cause.lower()), _CHECK_LOCATION)
        return StorageError(f"Cannot use the library at {self.location}: {cause}.", hint=hint)


_CHECK_LOCATION = "Check FUNCTIONZ_DB and FUNCTIONZ_HOME."
_WRITABLE = "Make it writable, or set FUNCTIONZ_HOME to a folder that is."
_MAKE_ROOM = "What was saved before is intact. Free some space, as with: functionz logs --prune DAYS"
_REMEDIES = (
    ("not a database", "Move the file away, or set FUNCTIONZ_DB to another. It has not been changed."),
    ("malformed", "The file is damaged: restore it from a backup."),
    ("locked", "Another program holds it open for writing. Close that and try again."),
    ("is full", _MAKE_ROOM),
    ("no space", _MAKE_ROOM),
    ("disk i/o", f"The disk may be full, or over a quota. {_MAKE_ROOM}"),
    ("readonly", _WRITABLE),
    ("read-only", _WRITABLE),
    ("permission denied for", "The database user needs to own the database, or to be granted its tables."),
    ("permission denied", _WRITABLE),
    ("unable to open", _WRITABLE),
    ("too many clients", "Raise max_connections on the server, or run fewer workers."),
    ("connection", "Check that the server is running and that FUNCTIONZ_DB is right."),
)


def release(url: str) -> Path:
    """Close this process's idle connections to a SQLite library, and give its file."""
    path = str(_parse(url).database)
    for database in _open:
        if database.location == path:
            database.close()
    return Path(path)


def _is_unwritable(path: Path) -> bool:
    """SQLite needs the folder too, for its write-ahead log."""
    return os.access(path, os.R_OK) and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def _reading(path: Path, lock_wait: float) -> sqlite3.Connection:
    """A connection that makes no file. It is not kept, since the library's owner may begin to write."""
    # With no write-ahead log, nobody has the library open, and SQLite would want to create one.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(sqlite_uri(path, mode), lock_wait, check_same_thread=False, uri=True)


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text) if "://" in text else sa.URL.create("sqlite", database=text)
    except (ArgumentError, ValueError) as error:
        raise ConfigError("The database URL cannot be read.", hint=_URL_FORMS) from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise ConfigError(f"A library cannot live in {url.get_backend_name()}.", hint=_URL_FORMS)
    if url.database in (None, "", ":memory:"):
        return url.set(database=_throwaway_file())
    return url.set(database=str(Path(url.database or "").expanduser().absolute()))


_URL_FORMS = "Use a file's path, sqlite:///PATH or postgresql+psycopg://USER@HOST/NAME."


def _throwaway_file() -> str:
    """Stands in for `:memory:`, which threads cannot share."""
    import atexit
    import shutil
    import tempfile

    folder = tempfile.mkdtemp(prefix="functionz-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(Path(folder, "library.db"))


def _drop_inherited_connections() -> None:
    for database in _open:
        database.engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_inherited_connections)
