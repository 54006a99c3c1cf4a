"""Telling people what a routine did, through Apprise. Its URLs hold credentials, so they are secrets."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from functionz.core.errors import FunctionzError, InputError, NotFound, PeerError, missing_extra
from functionz.library.host import LibraryHost
from functionz.routines.reports import how_to_adapt
from functionz.storage.occurrences import DONE, FAILED, HELD, Occurrence, OccurrenceStore
from functionz.storage.routines import RoutineStore

if TYPE_CHECKING:
    from apprise import Apprise

_KINDS = {DONE: "success", HELD: "warning", FAILED: "failure"}
_RETRY_SECONDS, _GIVE_UP_SECONDS = 600, 86_400

logger = logging.getLogger("functionz")


def notifier(urls: Sequence[str]) -> Apprise:
    """Raises unless Apprise understands every one."""
    try:
        from apprise import Apprise
    except ImportError as error:
        raise missing_extra("notify", "A notification") from error
    theirs = logging.getLogger("apprise")  # it quotes URLs
    theirs.handlers, theirs.propagate = [logging.NullHandler()], False
    services = Apprise()
    if not all(map(services.add, urls)):
        raise InputError(
            "A --notify URL is not one that Apprise understands.",
            hint="Examples: mailto://USER:PASSWORD@example.com, slack://TOKEN/CHANNEL, jsons://HOST/PATH.",
        )
    return services


def urls_in(host: LibraryHost, secrets: Sequence[str]) -> list[str]:
    urls = list(filter(None, map(host.vault.get, secrets)))
    if len(urls) < len(secrets):
        raise NotFound(
            "--notify takes an Apprise URL, or the name of a stored secret that holds one.",
            hint="See the names with: functionz secret list",
        )
    return urls


def notify(host: LibraryHost, item: Occurrence) -> None:
    """Send its notification, unless another process is doing so. One that fails is left for a later tick."""
    store, now = OccurrenceStore(host.database), time.time()
    again = now + _RETRY_SECONDS if now - (item.ended or 0) < _GIVE_UP_SECONDS else None
    if not store.put_off_telling(item, again):
        return
    try:
        services = notifier(urls_in(host, RoutineStore(host.database).get(item.routine).notify))
        title, body = _message(item)
        if not services.notify(body, title, notify_type=_KINDS.get(item.status, "info"), body_format="text"):
            raise PeerError("A service refused it, or could not be reached.")
    except FunctionzError as error:
        then = "It is tried again later." if again else "It is given up."
        logger.warning("A notification of %s was not sent. %s %s", item.routine, error.explain(), then)
    else:
        store.put_off_telling(replace(item, tell_at=again), None)


def _message(item: Occurrence) -> tuple[str, str]:
    """Names and reasons, and never a result's content."""
    subject = f"{Path(item.file).name} " if item.file else ""
    lines = [item.reason, *(f"Saved {path}" for path in item.results)]
    if item.status == HELD:
        lines.append(f"If that is as it should be: functionz routine accept {item.routine}")
        lines.append(how_to_adapt(item.routine, item.run_id))
    lines.append(item.run_id and f"Run {item.run_id}")
    return f"{item.routine}: {subject}{item.status}", "\n".join(filter(None, lines))
