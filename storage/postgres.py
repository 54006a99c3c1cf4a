"""What PostgreSQL needs: connections that outlive a restart or go through a pooler, and few round trips."""

from __future__ import annotations

import json
import selectors
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from functionz.core.errors import missing_extra
from functionz.storage.columns import AnyText, escaped

_CONNECT_SECONDS = 10
_RETRY_SECONDS = 0.25
_TRUSTED_SECONDS = 5
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)  # neither costs a descriptor


def connection_options(url: sa.URL) -> dict[str, Any]:
    """The URL as psycopg's arguments. A server that vanishes without a word is given up in half a minute."""
    usual = {
        "application_name": "functionz",
        "client_encoding": "utf8",
        "connect_timeout": _CONNECT_SECONDS,
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        "tcp_user_timeout": 30_000,
    }
    return usual | dict(url.get_dialect()().create_connect_args(url)[1])


def postgres_engine(url: sa.URL, patience: Callable[[], float]) -> sa.Engine:
    """`patience` gives the seconds for which a refused connection is tried again.

    A transaction on its connections begins only with an explicit BEGIN.
    """
    try:
        engine = sa.create_engine(
            url, connect_args=connection_options(url), pool_use_lifo=True, isolation_level="AUTOCOMMIT"
        )
    except ImportError as error:
        raise missing_extra("postgres", "A PostgreSQL library") from error
    driver = engine.dialect.loaded_dbapi

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: Any, _: object, arguments: Any, named: Any) -> Any:
        began = time.monotonic()
        while True:
            try:
                return dialect.connect(*arguments, **named)
            except driver.OperationalError:
                if time.monotonic() - began >= patience():
                    raise
                time.sleep(_RETRY_SECONDS)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        if is_pooled(connection):
            connection.prepare_threshold = None

    @sa.event.listens_for(engine, "checkout")
    def check(connection: Any, record: Any, _: object) -> None:
        # A server that stops says so on each idle connection, so one in steady use needs no ping.
        now = time.monotonic()
        idle, record.info["used"] = now - record.info.get("used", now), now
        try:
            with _Selector() as selector:
                selector.register(connection.fileno(), selectors.EVENT_READ)
                if idle > _TRUSTED_SECONDS or selector.select(0):
                    engine.dialect.do_ping(connection)
        except driver.Error as error:
            raise sa.exc.DisconnectionError from error

    return engine


def is_pooled(connection: Any) -> bool:
    """Whether a pooler such as PgBouncer is in between, so that nothing outlasts a transaction.

    One greets a client with a process id of its own making, since it has yet to choose a server process.
    """
    return bool(connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid)


def inserts_from_json(inserts: Iterable[Any]) -> sa.Select[Any]:
    """Several INSERTs as one statement. Each takes its rows, from `as_json`, under its table's name.

    Unless the parameter `durable` is true, the commit does not wait for the disk: as with SQLite, a crash
    of the server can then lose the last moment.
    """
    parts = []
    for insert in inserts:
        table = insert.table
        names = [column.name for column in table.c if column is not table.autoincrement_column]
        given = sa.cast(sa.bindparam(table.name, type_=sa.Text), sa.JSON)
        rows = sa.func.json_populate_recordset(sa.literal_column(f"NULL::{table.name}"), given)
        parts.append(insert.from_select(names, sa.select(*rows.table_valued(*names).c)).cte())
    hasty = sa.select(sa.text("set_config('synchronous_commit', 'off', true)")).where(sa.text("NOT :durable"))
    return hasty.add_cte(*parts)


def as_json(table: sa.Table, rows: Iterable[Mapping[str, Any]]) -> str:
    texts = {column.name for column in table.c if isinstance(column.type, AnyText)}
    return json.dumps([{**row, **{name: escaped(row[name]) for name in texts}} for row in rows])
