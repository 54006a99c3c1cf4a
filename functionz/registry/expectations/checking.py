"""A call on files, checked against what its version expects."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import DataChanged, FunctionError
from functionz.core.grants import Grants
from functionz.core.records import Record
from functionz.core.term import Args
from functionz.core.text import printable
from functionz.files.observe.observations import MOST_INPUTS, SeenInput, as_data
from functionz.registry.expectations.comparing import Breach, breaches
from functionz.registry.expectations.keeping import expected, learn
from functionz.registry.registry import Registry
from functionz.sandbox.allowances import Strict, Trial
from functionz.sandbox.hearing import Sightings
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program

_SHOWN, _PATH_CHARS = 10, 4096


async def run_checked(registry: Registry, record: Record, program: Program, call: Args, ctx: Context) -> Any:
    """`run_program`, which also warns of each change in the input, or raises `DataChanged`."""
    arguments, sightings = call.named(record.definition.parameters), Sightings()
    files = _files_among(arguments, program.grants)
    if not (files or program.readers):
        return await run_program(program, call, ctx)
    program = replace(
        program, files=files, parameters=tuple(record.definition.parameters.get("properties", ()))
    )
    # The record was resolved when the run began, and an earlier call may have taught it since.
    record = (record.version and registry.find(f"{record.ref}@{record.version}")) or record
    try:
        result = await run_program(program, call, ctx.providing(sightings))
    except FunctionError as error:
        ctx.note(failed_on=_files_in_full(program))  # what it may be adapted to
        if not error.context.get("of_input"):  # a reader's refusal says best what is wrong
            _judge(record, program, arguments, sightings.inputs, ctx)
        raise
    changed = _judge(record, program, arguments, sightings.inputs, ctx)
    if record.version and not ctx.find(Trial):
        known = expected(record)
        sound = [seen for seen in sightings.inputs if seen not in changed or seen.key not in known]
        await in_thread(learn, registry, record, sound)
    return result


def _files_among(arguments: Mapping[str, Any], grants: Grants) -> dict[str, list[str]]:
    readable = Grants.of({"read": [*grants.targets("read"), *grants.targets("list")]})

    def is_file(item: Any) -> bool:
        path = os.fspath(item).partition("::")[0] if isinstance(item, (str, os.PathLike)) else ""
        if not (isinstance(path, str) and 0 < len(path) < _PATH_CHARS and path.isprintable()):
            return False
        is_glob = "*" in path and ("/" in path or os.sep in path or "*." in path)
        return (is_glob or os.path.exists(path)) and readable.covers(f"read:{path}")  # noqa: PTH110

    given = {
        name: value[:MOST_INPUTS] if isinstance(value, (list, tuple)) else [value]
        for name, value in arguments.items()
    }
    return {
        name: files
        for name, items in given.items()
        if (files := list(map(os.fspath, filter(is_file, items))))
    }


def _files_in_full(program: Program) -> dict[str, list[str]]:
    return {name: list(map(_in_full, own)) for name, own in (program.files or {}).items()}


def _in_full(location: str) -> str:
    return location if Path(location).is_absolute() else f"{Path.cwd()}{os.sep}{location}"


def _judge(
    record: Record,
    program: Program,
    arguments: Mapping[str, Any],
    inputs: Sequence[SeenInput],
    ctx: Context,
) -> list[SeenInput]:
    """Report the changes, and give the inputs that have any."""
    trial, about = ctx.find(Trial), {"record": record.ref, "hash": record.definition.hash}
    if trial and inputs:
        ctx.emit("observed", inputs=as_data(inputs), trial=True, **about)
    if trial and not trial.keeps_files:
        return []
    forms, call = expected(record), (f"{program.source}\n{program.around}", arguments.values())
    found = {seen: own for seen in inputs if (own := breaches(forms.get(seen.key, ()), seen, *call))}
    changes = list(dict.fromkeys(change for own in found.values() for change in own))
    changes = [replace(change, message=printable(change.message)) for change in changes]
    changes = sorted(changes, key=lambda change: not change.stops)[:_SHOWN]
    if not changes:
        return []
    messages = [change.message for change in changes]
    ctx.emit(
        "changed", inputs=as_data(list(found)), files=_files_in_full(program), messages=messages, **about
    )
    if not trial and (changes[0].stops or ctx.find(Strict) is not None):
        raise _stop(record, changes, ctx.run_id) from None
    for change in changes:
        ctx.emit("remark", level="change", message=change.message)
    return list(found)


def _stop(record: Record, changes: Sequence[Breach], run_id: str) -> DataChanged:
    return DataChanged(
        f"The data is not what {record.name} expects. {' '.join(change.message for change in changes)}",
        hint=f"If that is fine: functionz accept --run {run_id}\n"
        f"To have the function rewritten for it: functionz adapt --run {run_id}",
        advice=Advice.ACCEPT_OR_ADAPT,
        function=record.name,
        run_id=run_id,
        changes=list(map(asdict, changes)),
    )
