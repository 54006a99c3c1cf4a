"""`functionz copy` and `functionz backup`."""

import time
from typing import Annotated

import typer

from functionz.cli import console
from functionz.cli.progress import ProgressView
from functionz.core.events import Event


def copy(
    url: Annotated[str, typer.Argument(help="An empty database: a SQLAlchemy URL, or a SQLite file.")],
    as_json: console.AsJson = False,
) -> None:
    """Copy the whole library, with its log and secrets, to another database, and verify every row.

    functionz copy postgresql+psycopg://USER@HOST/NAME
    """
    from functionz.library.transfer.copying import copy_library

    with ProgressView() as view:

        def show(done: int, total: int) -> None:
            progress = {"task": "Copying", "done": done, "total": total, "unit": "rows"}
            view(Event("progress", "", "", "copy", time.time(), progress))

        rows = copy_library(console.library().host.database, url, show)
    count = console.counted(sum(rows.values()), "row")
    text = f"Copied and verified {count}. To use the copy, set FUNCTIONZ_DB."
    console.outcome({"rows": rows}, text, as_json)
    _mention_key()


def backup(
    file: Annotated[str, typer.Argument(help="A new file. It is a library as it is: --db FILE opens it.")],
    as_json: console.AsJson = False,
) -> None:
    """Take a consistent copy of a SQLite library, even while it is in use.

    functionz backup backups/monday.db
    """
    from functionz.library.transfer.copying import back_up

    path = back_up(console.library().host.database, file)
    console.outcome({"file": path, "bytes": path.stat().st_size}, f"Backed up to {path}.", as_json)
    _mention_key()


def _mention_key() -> None:
    host = console.library().host
    if host.vault.names():
        place = "FUNCTIONZ_SECRET_KEY" if host.settings.get("FUNCTIONZ_SECRET_KEY") else host.vault.key_file
        console.say(f"The secrets in it are encrypted, and their key is not in it. That is in {place}.")
