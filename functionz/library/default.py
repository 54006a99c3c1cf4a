"""The default library: the one that the settings name."""

from __future__ import annotations

import os
import threading

from functionz.library.facade import Functionz

_lock = threading.RLock()
_chosen: Functionz | None = None
_opened: dict[tuple[str | None, str | None], Functionz] = {}


def default_library() -> Functionz:
    """Opened at first use, and again if FUNCTIONZ_HOME or FUNCTIONZ_DB has changed since."""
    if _chosen is not None:
        return _chosen
    place = (os.environ.get("FUNCTIONZ_HOME"), os.environ.get("FUNCTIONZ_DB"))
    with _lock:
        if place not in _opened:
            _opened[place] = Functionz()
        return _opened[place]


def set_default_library(library: Functionz | None) -> None:
    """Make module-level calls and `term(x)` use `library`. `None` goes back to the settings."""
    global _chosen
    _chosen = library
