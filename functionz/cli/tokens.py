"""`functionz token`."""

from datetime import datetime
from typing import Annotated

import typer

from functionz.cli import console
from functionz.core.errors import InputError
from functionz.core.records import BodyKind
from functionz.storage.credentials import CredentialStore

TokenName = Annotated[str, typer.Argument(help="Who or what the token is for.")]


def add_token(
    name: TokenName,
    run: Annotated[
        list[str],
        typer.Option(
            metavar="RECORD", help="What it may run: NAME, or NAME@3.", autocompletion=console.names
        ),
    ],
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[RECORD]...", help="More that it may run.")
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Make a REST token that can run these records and nothing else. It is shown once.

    functionz token add shop --run support_agent price_quote
    """
    records = list(dict.fromkeys([*run, *(more or ())]))
    for record in map(console.library().host.registry.get, records):
        if record.builtin and record.kind is BodyKind.NATIVE:  # some read or run any other record
            raise InputError(
                f"{record.name} is a host function, which no run-only token may run.",
                hint="Write a function that calls it as you intend, and name that one.",
            )
    secret = _store().add_token(name, records)
    console.say(f"This token can run {', '.join(records)}. Copy it now: it is not shown again.")
    console.outcome({"name": name, "records": records, "token": secret}, secret, as_json)


def list_tokens(as_json: console.AsJson = False) -> None:
    """List the run-only tokens, and what each may run.

    functionz token list
    """
    tokens = _store().tokens()
    if as_json:
        console.result_json([{"name": t.name, "records": t.records, "created": t.created} for t in tokens])
    elif tokens:
        rows = [
            (t.name, f"{datetime.fromtimestamp(t.created):%Y-%m-%d}", ", ".join(t.records)) for t in tokens
        ]
        console.table(("NAME", "MADE", "MAY RUN"), rows)
    else:
        console.say("No run-only tokens yet. Make one: functionz token add NAME --run RECORD")


def remove_token(name: TokenName, as_json: console.AsJson = False) -> None:
    """End a token, at once and in every server.

    functionz token remove shop
    """
    _store().remove_token(name)
    console.outcome({"name": name}, f"Removed the token {name}.", as_json)


def _store() -> CredentialStore:
    return CredentialStore(console.library().host.database)


token = {
    "": "Make REST tokens that can only run the records you name.\n\nfunctionz token add shop --run quote",
    "add": add_token,
    "list": list_tokens,
    "remove": remove_token,
}
