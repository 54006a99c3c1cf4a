"""`functionz build`."""

from collections import Counter
from typing import Annotated

import typer

from functionz.builder.personas import SelfBuild
from functionz.cli import console, lending
from functionz.cli.ask import EffortFlag, MaxCalls, MaxTokens, Quiet, Timeout
from functionz.cli.progress import ProgressView
from functionz.cli.queueing import DetachFlag, QueueFlag, on_worker
from functionz.core.run import Budget
from functionz.core.text import shorten
from functionz.core.values import as_text
from functionz.library.asking import as_persona


def build(
    persona: Annotated[str, typer.Argument(help="The kind of user to build for.")],
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many functions to build.")] = 3,
    file: lending.FileFlag = None,
    effort: EffortFlag = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    timeout: Timeout = None,
    quiet: Quiet = False,
    queue: QueueFlag = False,
    detach: DetachFlag = False,
    as_json: console.AsJson = False,
) -> None:
    """Imagine what a kind of user repeats, and build a function for each such request.

    functionz build "a sales analyst at a SaaS company" -n 3

    functionz build "a shop owner" --file orders.xlsx
    """
    budget, files = Budget(max_calls, max_tokens, timeout), lending.locations(file, persona)
    if queue or detach:
        term, given = SelfBuild(n, effort), as_persona(persona, files)
        made, _ = on_worker(
            term, given, detach=detach, as_json=as_json, quiet=quiet, files=files, budget=budget
        )
        attempts = [attempt.to_dict() for attempt in made]
    else:
        with ProgressView(quiet=quiet) as view:
            attempts = console.library().self_build(
                persona, n, files=files, effort=effort, budget=budget, on_event=view
            )
    counts = Counter(attempt["outcome"] for attempt in attempts)
    if as_json:
        console.result_json(attempts)
    else:
        for attempt in attempts:
            by = f"{attempt['function']} ({attempt['evidence']}): " if attempt["function"] else ""
            console.result(f"{attempt['outcome']:<9} {attempt['query']}")
            console.result(f"{'':<9} {by}{shorten(attempt['error'] or as_text(attempt['output']), 200)}")
        console.result(", ".join(f"{counts[outcome]} {outcome}" for outcome in ("built", "reused", "failed")))
    if counts["failed"] == len(attempts):
        raise typer.Exit(1)
