"""`functionz add`, `import` and `export`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from functionz.cli import console
from functionz.library.transfer.adding import Added, Choices

Force = Annotated[bool, typer.Option("--force", help="Save even if an example fails.")]


def add(
    path: Annotated[
        Path, typer.Argument(help="A .py file, an agent config, a skill or an exported library.")
    ],
    approve: Annotated[bool, typer.Option("--approve", help="Grant the access that it asks for.")] = False,
    force: Force = False,
    as_json: console.AsJson = False,
) -> None:
    """Add functions to the library: all that PATH holds, or none. A Python file is read, never run.

    functionz add geometry.py

    functionz add exported/ --approve
    """
    from functionz.library.transfer.paths import add_path

    report = add_path(console.library(), path, Choices(approve, force))
    if as_json:
        console.result_json(report)
    else:
        print_added(
            report.functions, report.notes or ([] if report.functions else [f"{path} holds no functions."])
        )


def import_database(
    path: Annotated[Path, typer.Argument(help="BabyAGI's funztionz.db, or the folder that holds it.")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its encryption_key.json, if not beside it.")
    ] = None,
    force: Force = False,
    as_json: console.AsJson = False,
) -> None:
    """Bring in a BabyAGI database: versions, triggers, secrets and logs. The file is not changed.

    functionz import funztionz.db
    """
    from functionz.library.transfer.babyagi_import import import_babyagi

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
        bool, typer.Option("--force", help="Overwrite code that the library does not have.")
    ] = False,
    with_files: Annotated[
        bool, typer.Option("--with-files", help="Include examples on files, and so those files' data.")
    ] = False,
    as_json: console.AsJson = False,
) -> None:
    """Write the library as files that diff well in git. Secrets and the log are left out.

    functionz export library/
    """
    from functionz.library.transfer.folder import export_folder

    done = export_folder(console.library(), folder, force=force, with_files=with_files)
    lines = [*done.notes, f"Exported {console.counted(len(done.functions), 'record')} to {folder}."]
    console.outcome(done, "\n".join(lines), as_json)


def print_added(functions: Iterable[Added], notes: Iterable[str]) -> None:
    for item in functions:
        console.result(f"{item.outcome:<10}{item.name}@{item.version}")
        for note in item.notes:
            console.result(f"{'':<12}{note}")
    for note in notes:
        console.result(note)
