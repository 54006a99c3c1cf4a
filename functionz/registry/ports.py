"""A library, as the layers below `Functionz` see it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, cast

from functionz.core.context import Context
from functionz.core.ports import Host
from functionz.core.term import Term
from functionz.registry.execution import Executor
from functionz.registry.registry import Registry
from functionz.registry.vault import Vault
from functionz.storage.database import Database
from functionz.storage.log_writer import LogWriter
from functionz.storage.runs import RunStore
from functionz.storage.wordings import WordingStore

if TYPE_CHECKING:
    from functionz.registry.search.index import SearchIndex


class Stores(Host, Protocol):
    """A host with everything that its library keeps."""

    database: Database
    registry: Registry
    executor: Executor
    vault: Vault
    runs: RunStore
    wordings: WordingStore

    @property
    def log(self) -> LogWriter: ...

    @property
    def index(self) -> SearchIndex: ...

    def resolve(self, reference: str) -> Term: ...

    def as_sent(self, run_id: str, logged: Any) -> Any: ...


class OpenLibrary(Protocol):
    @property
    def host(self) -> Stores: ...


def library_of(ctx: Context) -> OpenLibrary:
    """The library that `ctx` runs in."""
    return cast("OpenLibrary", ctx.library)
