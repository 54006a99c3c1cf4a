"""`functionz resume` and `functionz replay`."""

from typing import Annotated, Any

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.errors import InputError
from functionz.core.journal import CannotResume
from functionz.core.run import Budget
from functionz.library import Functionz

RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's id, as `functionz logs` shows it.")]


def resume(
    run_id: RunId,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Run a step with side effects again, if it was in flight.")
    ] = False,
    result: Annotated[
        list[str] | None,
        typer.Option(
            metavar="JSON", help="Take such a step as done, with this result. One for each, in order."
        ),
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", min=0.001, help="Stop after this long.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Go on with a run that was killed or that failed. No finished model or tool call is made again.

    functionz resume RUN --rerun
    """
    library = console.library()
    with ProgressView() as view:
        options: dict[str, Any] = {
            "budget": Budget(seconds=timeout),
            "confirm": console.confirm,
            "sinks": [view],
        }
        options["results"] = _results(library, run_id, result or [])
        try:
            value = library.resume(run_id, rerun=rerun, **options)
        except CannotResume as error:
            if not (error.context.get("steps") and console.agrees(f"{error.message} Run it again?")):
                raise
            value = library.resume(run_id, rerun=True, **options)
    if as_json:
        console.result_json({"result": value, "run_id": run_id})
    else:
        console.result(value)


def _results(library: Functionz, run_id: str, given: list[str]) -> dict[str, Any]:
    steps = [entry.step for entry in library.host.journals.read(run_id)[1].undecided()] if given else []
    if len(given) > len(steps):
        raise InputError(f"{len(given)} results were given, but {len(steps)} steps wait for one.")
    return {step: console.parse_json(text, "--result") for step, text in zip(steps, given, strict=False)}


def replay(
    run_id: RunId,
    as_recorded: Annotated[
        bool, typer.Option("--as-recorded", help="Use the versions that the run used, not the active ones.")
    ] = False,
    as_json: console.AsJson = False,
) -> None:
    """Run a term again from its journal, with no model and no tool, and name the first step that differs.

    Exits 1 if one does.

    functionz replay RUN --as-recorded
    """
    found = console.library().replay(run_id, as_recorded=as_recorded)
    if as_json:
        console.result_json({"same": found.difference is None, **vars(found)})
    elif found.difference is None:
        console.say(f"No step differs: {found.steps} came from the journal.")
        console.result(found.result)
    else:
        console.result(f"The first step that differs: {found.difference}")
    if found.difference is not None:
        raise typer.Exit(1)
