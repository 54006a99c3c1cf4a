"""`functionz list`, `search`, `show` and `diff`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from functionz.cli import console
from functionz.core.errors import FunctionzError
from functionz.core.grants import SandboxPolicy
from functionz.core.records import BodyKind, Record
from functionz.core.text import shorten
from functionz.registry.examples import call_text
from functionz.storage.runs import Tally
from functionz.storage.shelves import Portion, Shelf, ShelfStore, Sorting

if TYPE_CHECKING:
    from functionz.library.host import LibraryHost

_PAGE = 100
_BATCH = 500  # names in one query

Name = Annotated[str, typer.Argument(help="A function or agent.", autocompletion=console.names)]
Reference = Annotated[
    str, typer.Argument(help="A function or agent, or NAME@3 for one version.", autocompletion=console.names)
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", help="Only those with this tag. Repeat for several.")
]


def summary(record: Record) -> dict[str, Any]:
    """What `--json` says of a record wherever one is listed."""
    return {
        "name": record.name,
        "version": record.version,
        "kind": record.kind,
        "description": record.description,
        "evidence": record.evidence,
        "origin": record.provenance.origin,
        "tags": record.tags,
        "archived": record.archived,
        "provisional": record.provisional,
    }


def list_records(
    tags: Tags = None,
    builtin: Annotated[
        bool | None, typer.Option("--builtin/--mine", help="Only the built-in ones, or yours.")
    ] = None,
    archived: Annotated[bool, typer.Option("--archived", help="List your archived ones instead.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Yours, then the built-in ones.")] = False,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, max=10**9, help=f"How many on a page ({_PAGE}).")
    ] = None,
    page: Annotated[int | None, typer.Option(min=1, max=10**9, help="Which page.")] = None,
    as_json: console.AsJson = False,
) -> None:
    """List your functions, skills and agents by name, a page at a time.

    --tag and --json take in the built-in ones too. --json gives all, unless it has --limit or --page.

    functionz list --page 2

    functionz list --builtin --tag text
    """
    if archived:
        portion = Portion.ARCHIVED
    elif builtin is None:
        portion = Portion.ALL if everything or tags or as_json else Portion.OWN
    else:
        portion = Portion.BUILTIN if builtin else Portion.OWN
    host, shelf = console.library().host, Shelf(portion, tag=tuple(tags or ()))
    size, store = limit or _PAGE, ShelfStore(host.database)
    skipped = size * ((page or 1) - 1)
    refs = store.refs(shelf, Sorting.NAME, None if as_json and not (limit or page) else size, skipped)
    found = list(_with_calls(host, refs))
    if as_json:
        return console.result_json([{**summary(record), "calls": calls} for record, calls in found])
    rows = [
        (record.name, record.version, record.evidence, calls, record.description.partition("\n")[0])
        for record, calls in found
    ]
    if rows:
        console.table(("NAME", "VERSION", "EVIDENCE", "CALLS", "DESCRIPTION"), rows)
    if (total := store.count(shelf)) > len(rows):
        pages = -(-total // size)
        console.say(f"Page {page or 1:,} of {pages:,} ({total:,} in all). --page N shows another.")
    elif not rows and (tags or archived):
        console.say("None match.")
    elif not rows:
        console.say('You have no functions yet. Try: functionz ask "...", or functionz add FILE.py')
    if portion is Portion.OWN and builtin is None:
        console.say("--builtin lists the built-in ones.")


def _with_calls(host: "LibraryHost", refs: list[str]) -> Iterator[tuple[Record, int]]:
    for start in range(0, len(refs), _BATCH):
        tallies = host.runs.tallies(batch := refs[start : start + _BATCH])
        for record in ShelfStore(host.database).load(batch):
            yield record, tallies.get(record.ref, Tally()).calls


def search(
    query: Annotated[str, typer.Argument(help="What you want done, in plain words.")],
    limit: Annotated[int, typer.Option("--limit", "-k", "-n", min=1, help="How many to show.")] = 5,
    tags: Tags = None,
    as_json: console.AsJson = False,
) -> None:
    """Find the functions that best match a description.

    functionz search "area of a circle"
    """
    hits = console.library().search(query, limit, tags=tags or None)
    if as_json:
        console.result_json(hits)
    elif hits:
        rows = [(hit.name, f"{hit.score:.2f}", hit.description.partition("\n")[0]) for hit in hits]
        console.table(("NAME", "SCORE", "DESCRIPTION"), rows)
    else:
        console.say("Nothing matches.")


def show(
    name: Reference,
    code: Annotated[bool, typer.Option("--code", help="Print only the code.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Show a function: its code, evidence, links, access, examples and versions.

    functionz show area

    functionz show area@2 --code > area.py
    """
    host = console.library().host
    record = host.registry.get(name, archived=True)
    definition, versions = record.definition, host.registry.store.versions(record.ref)
    details = {
        **summary(record),
        "active": record.active,
        "created": record.created,
        "hash": definition.hash,
        "provenance": record.provenance,
        "parameters": definition.parameters,
        "dependencies": definition.dependencies,
        "missing": host.registry.missing(record),
        "dependents": host.registry.store.dependents(record.name),
        "imports": [item.name for item in definition.imports],
        "packages": definition.packages.pins or list(definition.packages.declared),
        "secrets": definition.secrets,
        "triggers": record.triggers,
        "granted": list(record.granted),
        "unapproved": list(definition.wanted - record.granted),
        "policy": record.policy,
        "expects": _expects(record),
        "examples": host.registry.store.examples(record.ref),
        "use": host.runs.tallies([record.ref]).get(record.ref, Tally()),
        "versions": [
            {
                "version": item.version,
                "active": item.active,
                "evidence": item.evidence,
                "created": item.created,
            }
            for item in versions
        ],
        "code": definition.body,
        "lambda": _lambda(record),
    }
    if as_json:
        console.result_json(details)
        return
    if not code:
        _print_facts(record, details)
    if code or record.kind is not BodyKind.NATIVE:
        console.code(definition.body, "json" if record.kind is BodyKind.TERM else "python")


def _expects(record: Record) -> list[str]:
    from functionz.registry.expectations.describing import in_words

    return in_words(record)


def _lambda(record: Record) -> str | None:
    if record.kind is not BodyKind.TERM:
        return None
    from functionz.runtime.terms import lambda_text, load_term

    try:
        return lambda_text(load_term(record.definition.body))
    except FunctionzError as error:  # the rest of the record is still worth showing
        return f"cannot be loaded: {error.message}"


def _print_facts(record: Record, details: dict[str, Any]) -> None:
    state = (
        ["archived"] * record.archived
        + ["provisional"] * record.provisional
        + ["inactive"] * (not record.active)
    )
    console.result(f"{record.name}@{record.version}  {', '.join([record.evidence, *state])}")
    if record.description:
        console.result(record.description)
    source, use, usual = record.provenance, details["use"], asdict(SandboxPolicy())
    facts = {
        "Origin": [source.origin, source.author],
        "Request": [shorten(" ".join(source.request.split()), 200)],
        "Takes": record.definition.parameters.get("properties", ())
        if record.kind is not BodyKind.CODE
        else (),
        "Term": [details["lambda"] or ""],
        "Versions": [f"{item['version']}{' (active)' * item['active']}" for item in details["versions"]],
        "Calls": [name + " (missing)" * (name in details["missing"]) for name in details["dependencies"]],
        "Called by": details["dependents"],
        "Runs after": record.triggers,
        "Imports": details["imports"],
        "Packages": details["packages"],
        "Granted": details["granted"],
        "Asks for": details["unapproved"],
        "Policy": [f"{key}={value}" for key, value in asdict(record.policy).items() if value != usual[key]],
        "Tags": record.tags,
        "Use": [f"{console.counted(use.calls, 'call')}, {use.failures} failed"] if use.calls else [],
    }
    rows = [(label, ", ".join(filter(None, items))) for label, items in facts.items()]
    rows += [("Expects", line) for line in details["expects"]]
    for example in details["examples"]:
        stated = f"{call_text(record.name, example.call)} → {shorten(repr(example.expected), 120)}"
        rows.append(("Example", stated if example.binding else f"{stated}  (a model's)"))
    console.result("\n" + "".join(f"{label:<11} {text}\n" for label, text in rows if text))


def diff(
    name: Name,
    old: Annotated[int | None, typer.Argument(help="By default, the version before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="By default, the active version.")] = None,
    as_json: console.AsJson = False,
) -> None:
    """Show what changed between two versions.

    functionz diff area

    functionz diff area 1 3
    """
    text = console.library().diff_function(name, old, new)
    if as_json:
        console.result_json({"name": name, "diff": text})
    elif text:
        console.code(text, "diff")
    else:
        console.say("No difference.")
