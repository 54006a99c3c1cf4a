"""`--queue` and `--detach`, for the commands that start a run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.errors import Conflict

if TYPE_CHECKING:
    from functionz.core.term import Term
    from functionz.library.queue.client import QueuedRun

QueueFlag = Annotated[
    bool,
    typer.Option("--queue", help="Have a worker do it, and wait for the result.", rich_help_panel="Team"),
]
DetachFlag = Annotated[
    bool,
    typer.Option("--detach", help="Have a worker do it, and print the run's id.", rich_help_panel="Team"),
]


def on_worker(
    term: Term, x: Any, *, detach: bool, as_json: bool, quiet: bool = False, **options: Any
) -> tuple[Any, str]:
    """The result and the run's id. With `detach`, the command ends here. `options` are `Queue.submit`'s."""
    if "FUNCTIONZ_BASE_URL" in console.flags:
        raise typer.BadParameter(
            "a worker uses its own server and key. Give it to `functionz worker`.", param_hint="--base-url"
        )
    queue = console.library().queue
    run = queue.submit(term, x, model=console.flags.get("FUNCTIONZ_MODEL"), **options)
    if detach:
        queue.warn_if_unmanned(ProgressView())
        console.outcome({"run_id": run.id}, run.id, as_json)
        raise typer.Exit
    try:
        if not quiet:
            console.say(f"· Queued as {run.id}")
        with ProgressView(quiet=quiet, elsewhere=True) as view:
            return run.result(on_event=view), run.id
    except KeyboardInterrupt:
        _give_up(run)
        raise


def _give_up(run: QueuedRun) -> None:
    try:
        run.cancel()
    except Conflict as error:
        console.say(error.message)
