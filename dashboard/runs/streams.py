"""A run's events as server-sent events, without tying up the server.

An open response holds one of the server's threads. So only a few stay open, and not for long. Any other
gives what there is and ends, and its client reconnects with `Last-Event-ID`, as the protocol has it do.
"""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from functionz.core.errors import InputError, StorageError
from functionz.core.events import Event
from functionz.core.masking import Masker
from functionz.core.values import plain
from functionz.dashboard.site import Site

Place = tuple[float, int]
"""An event's time, and its turn among those of that time. Unlike a count, it means the same in the log,
which keeps one event a span."""

_OPEN_SECONDS = 5.0
_LOG_POLL_SECONDS = 0.25
_RETRY_MS = 500
_open = threading.BoundedSemaphore(2)  # half of the threads that waitress has by default


def place_of(event_id: str | None) -> Place:
    if not event_id:
        return (0, 0)
    if not (found := re.fullmatch(r"(\d{1,12}\.\d{1,20})-(\d{1,9})", event_id)):
        raise InputError("Last-Event-ID is not an id that this stream gave.")
    return (float(found[1]), int(found[2]))


def event_stream(site: Site, run_id: str, after: Place) -> Iterator[str]:
    """The events after this place and then, if the run is over, one named `done`."""
    may_stay = _open.acquire(blocking=False)
    deadline = time.monotonic() + _OPEN_SECONDS * may_stay
    try:
        yield f"retry: {_RETRY_MS}\n\n"
        while True:
            live = site.launcher.live(run_id)
            # The status first: whatever happened before it changed is then among the events.
            going = live or site.launcher.stage(run_id)
            status = "running" if going else site.host.runs.get(run_id).status
            events = list(live.events) if live else site.host.runs.events(run_id)
            mask = site.host.masker(*{event["record"] for event in events if "record" in event})
            if fresh := [pair for pair in _placed(events) if pair[0] > after]:
                after = fresh[-1][0]
                yield "".join(_message(place, event, mask) for place, event in fresh)
            if status != "running":
                yield f"event: done\ndata: {json.dumps({'status': status})}\n\n"
            if status != "running" or (left := deadline - time.monotonic()) <= 0:
                return
            if live:
                live.wait_for_more(len(events), left)
            time.sleep(0.03 if live else _LOG_POLL_SECONDS)  # lets a burst of tokens go out as one write
    except StorageError:  # the database may be restarting, and the client comes back
        return
    finally:
        if may_stay:
            _open.release()


def _placed(events: Iterable[Event]) -> Iterator[tuple[Place, Event]]:
    moment = attrgetter("time")
    for when, together in groupby(sorted(events, key=moment), moment):
        for turn, event in enumerate(together):
            yield (when, turn), event


def _message(place: Place, event: Event, mask: Masker) -> str:
    return f"id: {place[0]!r}-{place[1]}\ndata: {json.dumps(plain(mask(event.to_dict())))}\n\n"
