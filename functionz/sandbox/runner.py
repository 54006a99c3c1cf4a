"""The way into the sandbox. Cheap to import, so that `warm_up` can come before everything else."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from functionz.core.errors import FunctionzError
from functionz.sandbox import processes
from functionz.sandbox.isolation import Level, isolation

if TYPE_CHECKING:
    from functionz.core.context import Context
    from functionz.core.settings import Settings
    from functionz.core.term import Args
    from functionz.sandbox.program import Program

_announced: set[str] = set()


def warm_up(settings: Settings, *, tables: bool = False) -> None:
    """Start the zygote without waiting for it. What goes wrong here is reported by the first call.

    With `tables`, another core imports pandas and DuckDB meanwhile.
    """
    with contextlib.suppress(FunctionzError):
        if isolation(settings).level is Level.KERNEL:
            processes.keep_spares()
            if tables and (os.cpu_count() or 1) > 1:
                processes.keep_spares(processes.FOR_TABLES)


async def run_program(program: Program, call: Args, ctx: Context) -> Any:
    """Call `program` in a confined child, from inside its own span, and note what it prints as `output`.

    Raises `FunctionError` for what the code raised, `InvalidArguments` when `call` does not fit, and
    `SandboxViolation` for a limit or a refusal. An error of a nested call that the code does not catch
    comes out as itself. An error that a reader raised about a file is an `InputError` too, with `of_input`
    in its context. Any error has the end of the output there, as `printed`. Cancelling kills the child.
    """
    from functionz.sandbox.allowances import allowed, usable
    from functionz.sandbox.conversation import converse

    offered = isolation(ctx.host.settings)
    if offered.level is Level.PROCESS and offered.description not in _announced:
        _announced.add(offered.description)
        ctx.emit("notice", message=f"Code is confined only by {offered.description}.")
    if (policy := allowed(program.policy, ctx)) is not program.policy:
        program = replace(program, policy=policy)
    if (grants := usable(program.grants, ctx)) is not program.grants:
        program = replace(program, grants=grants)
    return await converse(program, call, ctx, offered.level)
