"""`functionz activate`, `archive`, `restore` and `test`."""

from typing import Annotated

import typer

from functionz.cli import console
from functionz.cli.browsing import Name, summary
from functionz.cli.run import arguments_for
from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import NotAdmitted, NotFound
from functionz.core.records import Evidence, Example, Record
from functionz.core.values import as_text
from functionz.library import Functionz
from functionz.registry.examples import Result, call_text, try_examples


def activate(
    name: Name, version: Annotated[int, typer.Argument(help="Its number.")], as_json: console.AsJson = False
) -> None:
    """Roll a function back, or forward, to one of its versions.

    functionz activate area 2
    """
    record = console.library().activate_function_version(name, version)
    state = f" It is archived: functionz restore {record.name}" if record.archived else ""
    console.outcome(summary(record), f"{record.name} is now at version {record.version}.{state}", as_json)


def archive(
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Even if other functions call it.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Put a function out of use. Its history is kept.

    functionz archive area
    """
    library = console.library()
    library.archive_function(name, force=force)
    record = library.host.registry.get(name, archived=True)
    console.outcome(
        summary(record), f"Archived {record.name}. To undo: functionz restore {record.name}", as_json
    )


def restore(name: Name, as_json: console.AsJson = False) -> None:
    """Bring back an archived function.

    functionz restore area
    """
    library = console.library()
    library.restore_function(name)
    record = library.host.registry.get(name)
    console.outcome(summary(record), f"Restored {record.name}, at version {record.version}.", as_json)


def run_tests(
    name: Annotated[
        str | None,
        typer.Argument(help="A function, or NAME@3. By default, all of yours.", autocompletion=console.names),
    ] = None,
    args: Annotated[str | None, typer.Option(metavar="JSON", help="The arguments of one example.")] = None,
    expect: Annotated[
        str | None,
        typer.Option(metavar="JSON", help="Its result. If it passes, it binds every later version."),
    ] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Remove the example that has these --args.")
    ] = False,
    confirm: Annotated[
        bool, typer.Option("--confirm", help="Vouch for it yourself, if nothing fails.")
    ] = False,
    as_json: console.AsJson = False,
) -> None:
    """Run the stored examples, or add one. Exits 1 if any fails.

    functionz test

    functionz test area --args '{"radius": 2}' --expect 12.57
    """
    if (expect is not None or forget or confirm) and name is None:
        raise typer.BadParameter("--expect, --forget and --confirm need a record's name.")
    if (forget and expect is not None) or (args is not None and not forget and expect is None):
        raise typer.BadParameter("--args goes with either --expect or --forget.")
    library = console.library()
    registry, new = library.host.registry, []
    if name is not None and (forget or expect is not None):
        call = arguments_for(library.host.resolve(name), None, args)
        if forget:
            _forget(library, name, Example(call, None), as_json)
            return
        new = [Example(call, console.parse_json(expect or "", "--expect"))]
    records = [registry.get(name)] if name else registry.all(builtin=False)
    results = [result for record in records for result in _tested(library, record, new, confirm)]
    _report(results, name, as_json)
    if failed := sum(not result.passed for result in results):
        raise NotAdmitted(
            f"{failed} of {console.counted(len(results), 'example')} failed.",
            hint="The new example was not stored." if new else "",
        )


def list_examples(
    name: Annotated[str, typer.Argument(help="A function.", autocompletion=console.names)],
    delete: Annotated[
        list[int] | None,
        typer.Option(metavar="N", min=1, help="Delete this one, and any file that only it uses."),
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """List the examples that later versions have to pass, or delete some.

    functionz examples revenue_by_region --delete 2
    """
    registry = console.library().host.registry
    if delete:
        calls = [example.call for example in registry.examples(name)]
        if max(delete) > len(calls):
            raise NotFound(f"{name} has no example {max(delete)}.", hint=f"It has {len(calls)}.")
        registry.forget_examples(name, [calls[number - 1] for number in delete])
    rows = [
        (number, item.binding, call_text(name, item.call), item.expected)
        for number, item in enumerate(registry.examples(name), 1)
    ]
    if as_json:
        console.result_json(
            [dict(zip(("number", "binding", "call", "expected"), row, strict=True)) for row in rows]
        )
    else:
        shown = [
            (n, "yours" if binds else "a model's", call, as_text(value)) for n, binds, call, value in rows
        ]
        console.table(("N", "Whose", "Call", "Gives"), shown)


def _tested(library: Functionz, record: Record, new: list[Example], confirm: bool) -> list[Result]:
    registry, reference = library.host.registry, f"{record.ref}@{record.version}"
    restated = [example.call for example in new]
    examples = [*(old for old in registry.store.examples(record.ref) if old.call not in restated), *new]

    async def run() -> list[Result]:
        async with Context(library, trace=False).span("test", op="test", input=reference) as ctx:
            return await try_examples(
                ctx.resolving({record.name: ctx.resolve(reference)}), record.name, examples
            )

    results = block(run()) if examples else []
    proven = confirm or any(example.binding for example in examples)
    if (
        proven
        and all(result.passed for result in results)
        and (new or record.evidence is not Evidence.CONFIRMED)
    ):
        registry.vouch(reference, Evidence.CONFIRMED, new)
        console.say(f"{reference} is confirmed.")
    return results


def _forget(library: Functionz, name: str, example: Example, as_json: bool) -> None:
    registry = library.host.registry
    record = registry.get(name)
    wanted, text = example.call.named(record.definition.parameters), call_text(record.name, example.call)
    calls = [
        old.call for old in registry.examples(name) if old.call.named(record.definition.parameters) == wanted
    ]
    if not calls:
        raise NotFound(
            f"{text} is not one of its examples.", hint=f"See them with: functionz show {record.name}"
        )
    registry.forget_examples(name, calls)
    console.outcome({"forgotten": len(calls)}, f"Forgot the example {text}.", as_json)


def _report(results: list[Result], name: str | None, as_json: bool) -> None:
    if as_json:
        console.result_json(
            [
                {
                    "name": result.name,
                    "passed": result.passed,
                    "call": result.example.call,
                    "expected": result.example.expected,
                    "actual": result.actual,
                    "error": result.error and result.error.explain(),
                    "binding": result.example.binding,
                }
                for result in results
            ]
        )
        return
    for result in results:
        console.result(f"{'ok    ' if result.passed else 'FAILED'}  {result}")
    if not results:
        console.say(f"No examples yet. Add one: functionz test {name or 'NAME'} --args JSON --expect JSON")
