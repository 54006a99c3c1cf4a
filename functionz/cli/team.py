"""`functionz worker`, `runs` and `cancel`."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.errors import Conflict
from functionz.core.run import RunStatus
from functionz.library.queue.jobs import unfinished

if TYPE_CHECKING:
    from functionz.library import Functionz
    from functionz.routines.worker import Worker
    from functionz.storage.runs import RunSummary

_STOPS = (signal.SIGTERM, signal.SIGINT)


def worker(
    concurrency: Annotated[
        int, typer.Option("--concurrency", "-c", metavar="N", min=1, max=256, help="Runs at a time.")
    ] = 4,
    grace: Annotated[
        float | None,
        typer.Option(metavar="S", min=0, help="In a drain, hand runs back to the queue after this long."),
    ] = None,
    until_empty: Annotated[bool, typer.Option("--until-empty", help="Stop once no run waits.")] = False,
) -> None:
    """Take runs from the library's queue. SIGTERM or Ctrl-C drains; a second one hands the runs back.

    FUNCTIONZ_DB=postgresql+psycopg://USER@HOST/NAME functionz worker
    """
    from functionz.routines.ticking import tick, ticking
    from functionz.routines.worker import Worker
    from functionz.sandbox.runner import warm_up

    def say(line: str) -> None:
        console.say(f"{datetime.now():%H:%M:%S} {line}")

    library = console.library()
    taker = Worker(library, concurrency, say)
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # a line for each try while the server is down
    if unreadable := library.host.vault.unreadable():
        console.say(
            f"This worker cannot decrypt {', '.join(unreadable)}. Set the team's FUNCTIONZ_SECRET_KEY."
        )
    warm_up(library.host.settings)
    if until_empty:
        tick(library.host.database, lambda: library)
    with nullcontext() if until_empty else ticking(library, say, works=False):
        asyncio.run(_work(taker, grace, until_empty))


async def _work(taker: "Worker", grace: float | None, until_empty: bool) -> None:
    loop = asyncio.get_running_loop()

    def on_stop(action: Callable[[], None]) -> None:
        for number in _STOPS:
            if sys.platform == "win32":  # whose loop takes no handlers
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(action))
            else:
                loop.add_signal_handler(number, action)

    def drain() -> None:
        on_stop(hand_back)
        taker.drain()
        if grace is not None:
            loop.call_later(grace, hand_back)

    def hand_back() -> None:
        for number in _STOPS:  # a third ends the process, even with the database down
            with suppress(NotImplementedError):
                loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)
        taker.hand_back()

    on_stop(drain)
    await taker.run(until_empty=until_empty)


def runs(
    run_id: Annotated[str | None, typer.Argument(metavar="RUN", help="One run, with its result.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for that run to end.")] = False,
    status: Annotated[RunStatus | None, typer.Option(help="Only these.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many to show.")] = 20,
    as_json: console.AsJson = False,
) -> None:
    """List runs and the state of the queue, or fetch the result of a run that was detached.

    functionz runs --status queued

    functionz runs RUN --wait
    """
    library = console.library()
    if run_id is not None:
        return _one_run(library, run_id, wait, as_json)
    if wait:
        raise typer.BadParameter("name the run to wait for.", param_hint="--wait")
    found = _as_queue_has_them(library, library.host.runs.recent(limit, status=status and status.value))
    if as_json:
        return console.result_json(found)
    if found:
        rows = [
            (
                run.id,
                f"{datetime.fromtimestamp(run.started):%Y-%m-%d %H:%M:%S}",
                run.status,
                run.name,
                run.error or run.summary,
            )
            for run in found
        ]
        console.table(("RUN", "SINCE", "STATUS", "NAME", "INPUT OR ERROR"), rows)
    else:
        console.say("No such run is in the log." if status else "The log is empty.")
    if not library.host.database.is_sqlite:
        state = library.queue.state()
        workers = console.counted(state.workers, "worker")
        console.say(f"Queue: {state.waiting:,} waiting, {state.running:,} running, {workers}.")


def _as_queue_has_them(library: "Functionz", found: "list[RunSummary]") -> "list[RunSummary]":
    """Between two workers, a run's log says that it stopped. The queue knows better."""
    stages = unfinished(library.host.database, [run.id for run in found])
    return [replace(run, status=stages[run.id], error="") if run.id in stages else run for run in found]


def _one_run(library: "Functionz", run_id: str, wait: bool, as_json: bool) -> None:
    from functionz.builder.question import Answer
    from functionz.cli.ask import show

    (run,) = _as_queue_has_them(library, [library.host.runs.get(run_id)])
    if library.host.database.is_sqlite or not library.host.journals.has(run_id):
        raise Conflict(f"The run {run_id} was not queued.", hint=f"See it with: functionz logs {run_id}")
    if run.status in ("queued", "running") and not wait:
        return console.outcome({"status": run.status, "run_id": run_id}, run.status, as_json)
    with ProgressView(stages=wait, elsewhere=True) as view:
        value = library.queue.get(run_id).result(on_event=view)
    if isinstance(value, Answer) and not as_json:
        return show(value, quiet=False, as_json=False)
    if run.op in ("ask", "self_build"):
        value = value.to_dict() if isinstance(value, Answer) else [attempt.to_dict() for attempt in value]
    if as_json:
        console.result_json({"status": "ok", "result": value, "run_id": run_id})
    else:
        console.result(value)


def cancel(
    run_ids: Annotated[list[str], typer.Argument(metavar="RUN...", help="As `functionz runs` shows them.")],
    as_json: console.AsJson = False,
) -> None:
    """Take runs off the queue, have their workers stop them, or give up interrupted ones.

    What they had finished is kept.

    functionz cancel RUN
    """
    from functionz.library.queue.client import not_cancellable

    library = console.library()
    log = library.host.runs
    named = [log.get(run_id).id for run_id in run_ids]
    done = library.queue.jobs.cancel(named) if unfinished(library.host.database, named) else []
    done += [run_id for run_id in named if run_id not in done and log.abandon(run_id)]
    if done or as_json:
        console.outcome({"cancelled": done}, f"Cancelled {console.counted(len(done), 'run')}.", as_json)
    if missed := [run_id for run_id in named if run_id not in done]:
        for run_id in missed:
            console.report(not_cancellable(run_id, log.get(run_id).status))
        raise typer.Exit(1)
