"""A library's parts, put together. Runs reach them as `ctx.host`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

from functionz.core.ports import Model, ModelLike
from functionz.core.settings import Settings
from functionz.core.term import Term
from functionz.library.journals import LibraryJournals
from functionz.packs import catalog
from functionz.registry.execution import Executor
from functionz.registry.registry import Registry
from functionz.registry.vault import Vault
from functionz.storage.database import Database
from functionz.storage.log_writer import LogWriter
from functionz.storage.runs import RunStore
from functionz.storage.wordings import WordingStore

if TYPE_CHECKING:
    from functionz.library.telemetry import TraceExporter
    from functionz.model.choice import Models
    from functionz.registry.search.index import SearchIndex


class LibraryHost:
    """Internal: its attributes may change between releases."""

    def __init__(self, settings: Settings, model: ModelLike) -> None:
        self.settings = settings
        self.exporters: list[TraceExporter] = []
        if endpoint := settings.get("FUNCTIONZ_OTEL_ENDPOINT"):
            from functionz.library import telemetry

            self.exporters.append(telemetry.TraceExporter(endpoint))
        self.database = Database(settings.database_url, home=settings.home)
        self.registry = Registry(self.database)
        self.vault = Vault(self.registry, settings)
        self.executor = Executor(self.registry, self.vault, catalog.native_of)
        self.runs = RunStore(self.database)
        days = settings.number("FUNCTIONZ_LOG_DAYS", 0)
        self.log = LogWriter(self.database, partial(self.keep_days, days) if days else None)
        self.journals = LibraryJournals(self.database, self.vault)
        self.wordings = WordingStore(self.database)
        self.default_model = model
        catalog.install(self.registry)

    @cached_property
    def index(self) -> SearchIndex:
        from functionz.registry.search.index import SearchIndex

        return SearchIndex(self.database, self.settings, self.vault.get)

    @cached_property
    def _models(self) -> Models:
        from functionz.model.choice import Models

        return Models(self.settings, self.default_model, self.vault.get)

    def model(self, wanted: ModelLike = None) -> Model:
        return self._models.get(wanted)

    def resolve(self, reference: str) -> Term:
        return self.executor.resolve(reference)

    def keep_days(self, days: float) -> int:
        """Delete the runs that are older than this, with their files, and say how many there were."""
        from functionz.files.kept import forget

        count = self.runs.keep_days(days)
        forget(self.settings.home, time.time() - days * 86_400)
        return count

    def secret_values(self) -> Sequence[str]:
        return self.vault.readable()

    def close(self) -> None:
        self.log.drain()
        for exporter in self.exporters:
            exporter.close()
        self.database.close()


class HostedLibrary(Protocol):
    """A `Functionz`, for the modules that it is built on."""

    @property
    def host(self) -> LibraryHost: ...
