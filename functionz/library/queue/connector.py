"""Procrastinate's connector, made to sit out a restart of the database. As it comes, the worker stops."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, LiteralString, TypeVar

import psycopg
from procrastinate import PsycopgConnector
from procrastinate.connector import Notify
from procrastinate.exceptions import ConnectorException
from procrastinate.sql import queries
from psycopg_pool import AsyncConnectionPool

from functionz.storage.database import Database
from functionz.storage.postgres import connection_options, is_pooled

T = TypeVar("T")

_PAUSE_SECONDS = 0.5
_ATTEMPT_SECONDS = 2  # the pool waits ever longer between tries, so it is told to start afresh instead


class PatientConnector(PsycopgConnector):
    def __init__(self, database: Database) -> None:
        with database.read() as connection:
            self.pooled = is_pooled(connection.connection.driver_connection)
        options = connection_options(database.url) | ({"prepare_threshold": None} if self.pooled else {})
        super().__init__(
            pool_factory=_pool,
            configure=_autocommit,
            kwargs=options,
            min_size=1,
            max_size=2,
            timeout=_ATTEMPT_SECONDS,
            reconnect_timeout=_ATTEMPT_SECONDS,
        )

    async def execute_query_async(self, query: LiteralString, **arguments: Any) -> None:
        try:
            await _insist(partial(super().execute_query_async, query, **arguments))
        except ConnectorException as error:
            # A job that was put back has been replaced by another, which is not this worker's to finish.
            gone = isinstance(error.__cause__, psycopg.errors.RaiseException)
            if not (gone and query == queries["finish_job"]):
                raise

    async def execute_query_one_async(self, query: LiteralString, **arguments: Any) -> dict[str, Any]:
        return dict(await _insist(partial(super().execute_query_one_async, query, **arguments)))

    async def execute_query_all_async(self, query: LiteralString, **arguments: Any) -> list[dict[str, Any]]:
        return list(await _insist(partial(super().execute_query_all_async, query, **arguments)))

    async def listen_notify(self, on_notification: Notify, channels: Iterable[str]) -> None:
        await _insist(partial(super().listen_notify, on_notification, list(channels)))


def _pool(**options: Any) -> AsyncConnectionPool:
    """With no ping before each statement: one that meets a dead connection is tried again."""
    options.pop("check", None)
    return AsyncConnectionPool(**options)


async def _autocommit(connection: psycopg.AsyncConnection) -> None:
    await connection.set_autocommit(True)


async def _insist(action: Callable[[], Awaitable[T]]) -> T:
    while True:
        try:
            return await action()
        except ConnectorException as error:
            if not isinstance(error.__cause__, psycopg.OperationalError):
                raise
        await asyncio.sleep(_PAUSE_SECONDS)
