"""A sink that shows a run on stderr as it goes."""

from __future__ import annotations

import sys
import threading
from typing import TYPE_CHECKING, Self

from functionz.cli import console
from functionz.core.errors import ConfigError, ErrorCode
from functionz.core.events import Event
from functionz.core.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class ProgressView:
    """Notices and stages as lines, and progress as bars. Off a terminal, a bar is a line for each tenth.

    Before a model is downloaded it asks whoever is at the terminal, unless the run is `elsewhere`.
    """

    def __init__(self, *, quiet: bool = False, stages: bool = True, elsewhere: bool = False) -> None:
        self._elsewhere = elsewhere
        self._may_download: bool | None = None
        self._quiet = quiet
        self._stages = stages and not quiet
        self._lock = threading.RLock()
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._tenths: dict[str, int] = {}

    def __call__(self, event: Event) -> None:
        with self._lock:
            if event.kind == "notice" and "download" in event and not self._elsewhere:
                self._end_bars()
                self._offer_download()  # the notice itself is on stderr already
            elif event.kind == "notice":
                self._end_bars()
                console.say(event["message"])
            elif event.kind == "progress" and not self._quiet:
                self._advance(event["task"], event["done"], event.get("total"), event.get("unit", ""))
            elif event.kind == "stage" and self._stages:
                self._end_bars()
                console.say(f"· {event['message']}")
                if "code" in event:
                    console.code("\n" + event["code"].rstrip() + "\n ", stderr=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._end_bars()

    def _offer_download(self) -> None:
        if self._may_download is None:
            self._may_download = not console.objects("Download it?")
        if not self._may_download:
            raise ConfigError(
                "The model was not downloaded, and this needs one.",
                hint="Choose another as shown above, in the environment or in .env.",
                code=ErrorCode.MISSING_MODEL_CONFIG,
            )

    def _advance(self, task: str, done: float, total: float | None, unit: str) -> None:
        amount = f"{done / 1e6:,.0f} MB" if unit in ("B", "bytes") else f"{done:,.0f} {unit}"
        if not sys.stderr.isatty():
            tenths = int(10 * done / total) if total else 0
            if self._tenths.get(task) != tenths:
                self._tenths[task] = tenths
                console.say(f"{task} [{'#' * tenths:<10}] {tenths * 10}% {amount}")
            return
        bars = self._bars = self._bars or _start_bars()
        if task not in self._tasks:
            self._tasks[task] = bars.add_task(printable(task), total=total, amount=amount)
        bars.update(self._tasks[task], completed=done, total=total, amount=amount)
        if bars.finished:
            self._end_bars()

    def _end_bars(self) -> None:
        if self._bars is not None:
            self._bars.stop()
            self._bars, self._tasks = None, {}


def _start_bars() -> Progress:
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[amount]}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    bars.start()
    return bars
