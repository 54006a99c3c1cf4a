"""`functionz add`, `import` and `export`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from functionz.cli import console
from functionz.library.transfer.adding import Added, Choices

Force = Annotated[
    bool, typer.Option("--force", help="Save even if an example fails. In a conflict, take the folder's.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]

_NOTHING_CHANGED = "This was a dry run: nothing was changed."


def add(
    path: Annotated[
        Path, typer.Argument(help="A .py file, an agent config, a skill or an exported library.")
    ],
    approve: Annotated[bool, typer.Option("--approve", help="Grant the access that it asks for.")] = False,
    force: Force = False,
    ours: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Keep your version of it, not the folder's.")
    ] = None,
    theirs: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Take the folder's version of it, not yours.")
    ] = None,
    dry_run: DryRun = False,
    as_json: console.AsJson = False,
) -> None:
    """Add functions to the library: all that PATH holds, or none. A Python file is read, never run.

    functionz add geometry.py

    functionz add exported/ --dry-run
    """
    _add(path, Choices(approve, force, dry_run, tuple(ours or ()), tuple(theirs or ())), as_json)


def _add(path: Path, choices: Choices, as_json: bool) -> None:
    from functionz.library.transfer.paths import add_path
    from functionz.library.transfer.sharing.taking import Unmerged

    try:
        report = add_path(console.library(), path, choices)
    except Unmerged as error:
        if as_json:
            console.result_json(error.report)
        elif choices.dry_run:
            print_added(error.report.functions, error.report.notes)
        raise
    if as_json:
        console.result_json(report)
    else:
        print_added(
            report.functions, report.notes or ([] if report.functions else [f"{path} holds no functions."])
        )
    if choices.dry_run:
        console.say(_NOTHING_CHANGED)


def import_database(
    path: Annotated[Path, typer.Argument(help="BabyAGI's funztionz.db, or the folder that holds it.")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its encryption_key.json, if not beside it.")
    ] = None,
    force: Force = False,
    as_json: console.AsJson = False,
) -> None:
    """Bring in a BabyAGI database: versions, triggers, secrets and logs. The file is not changed.

    Given an exported library, it does what `add` does.

    functionz import funztionz.db
    """
    from functionz.library.transfer.babyagi_import import import_babyagi
    from functionz.library.transfer.sharing.layout import is_export

    if is_export(path):
        _add(path, Choices(force=force), as_json)
        return
    done = import_babyagi(console.library(), path, key, force=force)
    if as_json:
        console.result_json(done)
        return
    print_added(done.functions, done.notes)
    if done.replaced:
        console.result(
            f"Left out {len(done.replaced)} of BabyAGI's own functions: the built-in ones serve instead."
        )
    functions, versions = (
        console.counted(len(done.functions), "function"),
        console.counted(done.versions, "version"),
    )
    secrets, calls = console.counted(len(done.secrets), "secret"), console.counted(done.calls, "logged call")
    console.result(f"Read {functions} in {versions}; stored {secrets} and {calls}.")


def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder, or an earlier export.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace versions that the library has not taken.")
    ] = False,
    with_files: Annotated[
        bool,
        typer.Option(
            "--with-files", help="Include examples on files and expectations, which hold your data."
        ),
    ] = False,
    dry_run: DryRun = False,
    as_json: console.AsJson = False,
) -> None:
    """Write the library as files to share through git. Secrets and the log are left out.

    functionz export library/
    """
    from functionz.library.transfer.folder import export_folder

    done = export_folder(console.library(), folder, force=force, with_files=with_files, dry_run=dry_run)
    if dry_run:
        lines = [*(f"write   {path}" for path in done.written), *(f"remove  {path}" for path in done.removed)]
    else:
        lines = [f"wrote     {name}" for name in done.changed]
    records, files = (
        console.counted(len(done.functions), "record"),
        console.counted(len(done.written), "file"),
    )
    summary = f"Would export {records} to {folder}" if dry_run else f"Exported {records} to {folder}"
    lines += [
        *done.notes,
        f"{summary}, writing {files}." if done.written else f"{summary}, which had it all.",
    ]
    console.outcome(done, "\n".join(lines), as_json)


def print_added(functions: Iterable[Added], notes: Iterable[str]) -> None:
    for item in functions:
        console.result(f"{item.outcome:<10}{item.name}@{item.version}")
        for note in item.notes:
            console.result(f"{'':<12}{note}")
    for note in notes:
        console.result(note)
