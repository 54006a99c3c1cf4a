"""`functionz stats` and `functionz tidy`."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated, Any

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.storage.savings import Use, savings

_TOP = 10


class Concern(StrEnum):
    DUPLICATE = "duplicate"
    FAILING = "failing"
    UNUSED = "unused"


def stats(as_json: console.AsJson = False) -> None:
    """Show how often requests reuse a function, and the tokens that this saved.

    functionz stats
    """
    found = savings(console.library().host.database)
    total = found.total
    if as_json:
        functions = [{"function": name, **_figures(use)} for name, use in found.by_function.items()]
        console.result_json({**_figures(total), "functions": functions})
        return
    if not (total.requests or total.tokens):
        console.result('No requests yet. Try: functionz ask "What is 15% of 80?"')
        return
    ended = ", ".join(
        f"{getattr(total, name):,} {name}" for name in ("built", "reused", "answered", "failed")
    )
    console.result(f"Requests  {total.requests:,}: {ended}")
    console.result(f"Reuse     {total.reuse_rate:.0%}, of which {total.reused_free:,} with no model call")
    console.result(f"Tokens    {total.tokens:,} spent, {total.tokens_saved:,} saved\n")
    rows = [(name, use.reused, use.reused_free, use.tokens_saved) for name, use in found.by_function.items()]
    console.table(("function", "reused", "with no model", "tokens saved"), rows[:_TOP])


def tidy(
    archive: Annotated[
        bool, typer.Option("--archive", help="Archive what is found, unless something calls it.")
    ] = False,
    only: Annotated[list[Concern] | None, typer.Option(help="Only findings of this kind.")] = None,
    days: Annotated[float, typer.Option(metavar="N", min=0, help="Unused means not run for this long.")] = 30,
    as_json: console.AsJson = False,
) -> None:
    """Find functions that behave alike, fail or go unused. None changes without --archive.

    Installed packages that no function needs any more are removed.

    functionz tidy --only duplicate --archive
    """
    from functionz.builder.tidying import Tidy
    from functionz.registry.supplying import remove_unneeded

    library = console.library()
    with ProgressView() as view:
        everything = block(Context(library, sinks=[view], log=False, trace=False).call(Tidy(days), None))
    findings = [finding for finding in everything if finding.kind in (only or list(Concern))]
    spare = [finding.name for finding in findings if not finding.needed_by]
    for name in spare if archive else ():
        library.archive_function(name)
    for held in remove_unneeded(Context(library), library.host.registry):
        console.say(f"Removed packages that nothing needs: {held}")
    if as_json:
        console.result_json(
            [{**asdict(item), "archived": archive and item.name in spare} for item in findings]
        )
    elif not findings:
        console.result("Nothing to tidy.")
    else:
        rows = [
            (
                item.name,
                item.kind,
                item.reason + (f"; {', '.join(item.needed_by)} needs it" if item.needed_by else ""),
            )
            for item in findings
        ]
        console.table(("function", "finding", "why"), rows)
        done = f"Archived {len(spare)}. To undo: functionz restore NAME"
        console.say(done if archive else "None was changed. To archive these: functionz tidy --archive")


def _figures(use: Use) -> dict[str, Any]:
    return {"requests": use.requests, "reuse_rate": use.reuse_rate, **asdict(use)}
