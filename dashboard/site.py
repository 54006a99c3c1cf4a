"""What every route works with."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from flask import current_app, request

from functionz.core.errors import FunctionzError
from functionz.core.masking import Masker, is_ordinary
from functionz.core.records import Record
from functionz.dashboard.guards.access import Door
from functionz.dashboard.runs.launching import Launcher
from functionz.library import Functionz
from functionz.library.host import LibraryHost
from functionz.registry import shapes
from functionz.storage.log_pages import LogPages
from functionz.storage.runs import RunSummary
from functionz.storage.shelves import ShelfStore

if TYPE_CHECKING:
    from functionz.model.first_download import Download

EXTENSION, PAGES, API = "functionz", "functionz", "functionz_api"


@dataclass(frozen=True)
class Site:
    """One library, as one app serves it."""

    library: Functionz
    door: Door
    launcher: Launcher
    route: str
    """Where the pages live, with no slash at the end."""

    @staticmethod
    def current() -> Site:
        site: Site = current_app.extensions[EXTENSION]
        return site

    @property
    def host(self) -> LibraryHost:
        return self.library.host

    @property
    def shelves(self) -> ShelfStore:
        return ShelfStore(self.host.database)

    @property
    def log(self) -> LogPages:
        return LogPages(self.host.database)

    def pending_download(self) -> Download | None:
        """What a first request would download. A model that is set up wrongly says so when it is asked."""
        from functionz.model.first_download import pending_download

        with suppress(FunctionzError):
            models = [
                self.host.model(name) for name in {None, self.host.settings.get("FUNCTIONZ_BUILD_MODEL")}
            ]
            return next(filter(None, map(pending_download, models)), None)
        return None

    def records_of(self, run_id: str) -> set[str]:
        """Those that a run called, as far as masking needs to know."""
        if not (run_id.isprintable() and any(map(is_ordinary, self.host.vault.readable()))):
            return set()
        return {call.event["record"] for call in self.host.runs.calls(run_id=run_id)}


def masker() -> Masker:
    """Masks the secrets of the function or run that is asked for. Made when the answer is written."""
    kept = request.environ  # not `g`, which lasts as long as any app context that the host app has pushed
    mask: Masker | None = kept.get("functionz.mask")
    if mask is None:
        site, asked = Site.current(), request.view_args or {}
        run_id = asked.get("run_id") or request.args.get("run")
        names = [asked.get("name", ""), *(site.records_of(run_id) if run_id else ())]
        mask = kept["functionz.mask"] = site.host.masker(*names)
    return mask


def masked_rows(rows: Any) -> Any:
    """A list of records, runs or calls, each without its own secrets. Anything else stays as it is."""
    host = Site.current().host
    if not isinstance(rows, list) or not any(map(is_ordinary, host.vault.readable())):
        return rows

    def masked(row: Any) -> Any:
        match row:
            case Record():
                return replace(row, description=host.masker(row.ref)(row.description))
            case RunSummary():
                mask = host.masker(row.record or row.name)
                return replace(row, summary=mask(row.summary), error=mask(row.error))
            case {"name": str()} | {"function_name": str()}:
                return shapes.masked(host, row)
        return row

    return list(map(masked, rows))
