"""`Functionz`: one library. Its methods are grouped by job in the classes that it is made of."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from functionz.core.ports import ModelLike
from functionz.library.asking import Asking
from functionz.library.babyagi import BabyAGICalls
from functionz.library.host import LibraryHost
from functionz.library.resuming import Resuming
from functionz.library.stored_terms import StoredTerms
from functionz.settings import Settings

if TYPE_CHECKING:
    from functionz.retrieval.index import Hit
    from functionz.team.mapping import Mapped
    from functionz.team.queue import Queue


class Functionz(Asking, Resuming, StoredTerms, BabyAGICalls):
    """A library of functions, skills and agents. Safe to share between threads.

    Args:
        url: A SQLAlchemy URL or a SQLite file. By default FUNCTIONZ_DB, or else a file in FUNCTIONZ_HOME.
        model: `provider/name`, a `ModelConfig`, or a model object such as a `ScriptedModel`.
        settings: Values that beat the environment and `.env`, by their variable's name.
    """

    def __init__(
        self,
        url: str | os.PathLike[str] | None = None,
        model: ModelLike = None,
        *,
        settings: dict[str, str] | None = None,
    ) -> None:
        given = {**(settings or {}), **({"FUNCTIONZ_DB": os.fspath(url)} if url else {})}
        self.host = LibraryHost(Settings.load(**given), model)

    def search(
        self, query: str, k: int = 5, *, tags: Iterable[str] | None = None, rerank: bool = True
    ) -> list[Hit]:
        """The records that best match `query`, best first. Each has `.name` and `.score`.

        Only records that have all of `tags` count. `rerank=False` is quicker and a little less exact.
        """
        return self.host.index.search(query, k, tags=tags, rerank=rerank)

    @cached_property
    def queue(self) -> Queue:
        """Hands runs to workers: `fz.queue.ask(text).result()`. The library has to be in PostgreSQL."""
        from functionz.team.queue import Queue

        return Queue(self)

    def map(
        self,
        name: str,
        inputs: Iterable[Any],
        *,
        queue: bool = False,
        concurrency: int = 4,
        timeout: float | None = None,
    ) -> Generator[Mapped]:
        """Run a record on each input, here or with `queue` on workers. Gives a `Mapped` each, in order.

        An input is a dict of arguments by name, a list of them in order, or else the one argument. One that
        fails stops no other. `timeout` is for each. Closing the generator cancels what is left.
        """
        from functionz.team.mapping import map_record

        return map_record(self, name, inputs, queue=queue, concurrency=concurrency, timeout=timeout)

    def close(self) -> None:
        """Finish writing the log and release the database. Optional: nothing is lost without it."""
        self.host.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Functionz({self.host.database.location!r})"
