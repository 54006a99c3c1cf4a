"""What every route works with."""

from __future__ import annotations

from dataclasses import dataclass

from flask import current_app, request

from functionz.core.masking import Masker
from functionz.dashboard.access import Door
from functionz.dashboard.launching import Launcher
from functionz.library import Functionz
from functionz.library.host import LibraryHost
from functionz.storage.log_pages import LogPages
from functionz.storage.shelves import ShelfStore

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


def masker() -> Masker:
    """Masks the library's secrets. Made at first use in a request, which is when its answer is written."""
    kept = request.environ  # not `g`, which lasts as long as any app context that the host app has pushed
    mask: Masker | None = kept.get("functionz.mask")
    if mask is None:
        mask = kept["functionz.mask"] = Masker(Site.current().host.secret_values())
    return mask
