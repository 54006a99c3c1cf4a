"""A library's parts, put together. Runs reach them as `ctx.host`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from functionz.core.masking import Masker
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
        self.log = LogWriter(self.database, self._tidier())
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

    def as_sent(self, run_id: str, logged: Any) -> Any:
        """Something from a run's log, with the files that were sent in place of a worker's copies of them."""
        from functionz.library.sent_files import with_originals

        return with_originals(logged, run_id, lambda: self.journals.read(run_id)[0])

    def _tidier(self) -> Callable[[], None] | None:
        days, megabytes = (
            self.settings.number(name, 0) for name in ("FUNCTIONZ_LOG_DAYS", "FUNCTIONZ_LOG_MB")
        )
        if not (days or megabytes):
            return None
        from functionz.library.retention import Tidier

        return Tidier(self.database, self.settings.home, days, megabytes)

    def masker(self, *references: str) -> Masker:
        return self.vault.masker(*references)

    def close(self) -> None:
        self.log.close()
        for exporter in self.exporters:
            exporter.close()
        self.database.close()


class HostedLibrary(Protocol):
    """A `Functionz`, for the modules that it is built on."""

    @property
    def host(self) -> LibraryHost: ...
