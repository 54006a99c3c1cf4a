"""The registry's own operations as functions, under the names that BabyAGI gave them.

Only the owner's direct call has the owner's rights. What stored code, a remote client or an agent saves is
generated code: it gets no grant or secret, and cannot displace what the user wrote.
"""

from __future__ import annotations

from datetime import datetime
from typing import Any

from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.records import BodyKind, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.errors import Denied, InputError
from functionz.packs.catalog import library_of
from functionz.registry.admission import admit
from functionz.registry.drafts import code_draft
from functionz.registry.natives import native


@native()
async def add_new_function(
    ctx: Context,
    name: str,
    code: str | None = None,
    metadata: dict[str, Any] | None = None,
    imports: list[Any] | None = None,
    dependencies: list[str] | None = None,
    key_dependencies: list[str] | None = None,
    triggers: list[str] | None = None,
) -> bool:
    """Store Python code as a function of the library, or as its next version.

    Args:
        name: The function that the code defines.
        code: Its source. Left out, a stored function keeps its own.
        metadata: Such as its description.
        imports: Modules that it uses without importing them.
        dependencies: Stored functions that it calls.
        key_dependencies: Secrets that it needs.
        triggers: It runs after each of these succeeds.
    """
    host = library_of(ctx).host
    current = host.registry.store.get(name)
    if code is None and (current is None or current.kind is not BodyKind.CODE):
        raise InputError(f"There is no stored code for {name}.", hint="Give its code.")
    # What the code alone cannot show stays with the code.
    kept = current.definition if current and code in (None, current.definition.body) else None
    author = ctx.caller.name if ctx.caller else "an agent"
    draft = await in_thread(
        code_draft,
        host.registry,
        name,
        kept.body if kept else code or "",
        metadata=metadata,
        imports=kept.imports if kept and imports is None else imports,
        dependencies=kept.dependencies if kept and dependencies is None else dependencies,
        key_dependencies=kept.secrets if kept and key_dependencies is None else key_dependencies,
        grants=kept.needs if kept else None,
        pure=bool(kept and kept.pure),
        triggers=triggers,
        provenance=Provenance()
        if _is_owner(ctx)
        else Provenance(Origin.GENERATED, author, run_id=ctx.run_id),
    )
    if triggers and kept and current:
        _check_may_trigger(ctx, current)
    await admit(ctx, host.executor, [draft])
    return True


@native()
async def add_function(
    ctx: Context,
    name: str,
    metadata: dict[str, Any] | None = None,
    code: str | None = None,
    *more: Any,
    **named: Any,
) -> bool:
    """`add_new_function`, with its arguments in the order of `Functionz.add_function`."""
    rest = dict(zip(("imports", "dependencies", "triggers", "key_dependencies"), more, strict=False))
    return await _save(ctx, name=name, metadata=metadata, code=code, **rest, **named)


@native()
async def update_function(
    ctx: Context,
    name: str,
    code: str | None = None,
    imports: list[Any] | None = None,
    metadata: dict[str, Any] | None = None,
    **named: Any,
) -> bool:
    """Change a stored function's code or metadata. What is left out stays."""
    library_of(ctx).host.registry.get(name)
    return await _save(ctx, name=name, code=code, imports=imports, metadata=metadata, **named)


@native(repeatable=True)
def function_added_or_updated(
    ctx: Context, action: str | None = None, triggered_function_name: str | None = None
) -> str | None:
    """A source for triggers: it runs when a function is saved, and gives that function's name."""
    return triggered_function_name


@native(hidden=("key_value",), repeatable=True)
def add_key_wrapper(ctx: Context, key_name: str, key_value: str) -> None:
    """Store a secret, encrypted. No function gives it back."""
    ctx.run.mask.add([key_value])  # whatever passed it here has it in its own arguments
    library_of(ctx).host.vault.set(key_name, key_value)


@native(repeatable=True)
async def execute_function_wrapper(ctx: Context, function_name: str, *args: Any, **kwargs: Any) -> Any:
    """Run a stored function by its name."""
    return await ctx.invoke(function_name, Args(args, kwargs))


@native(repeatable=True)
def get_function_wrapper(ctx: Context, name: str) -> Any:
    """A stored function's code, metadata, parameters, dependencies and triggers."""
    return ctx.run.mask(library_of(ctx).get_function(name))


@native(repeatable=True)
def get_all_functions_wrapper(ctx: Context) -> Any:
    """Every stored function, with its code and metadata."""
    return ctx.run.mask(library_of(ctx).get_all_functions())


@native(repeatable=True)
def get_function_versions_wrapper(ctx: Context, name: str) -> Any:
    """Every version of a stored function, oldest first."""
    return ctx.run.mask(library_of(ctx).get_function_versions(name))


@native(repeatable=True)
def display_functions_wrapper(ctx: Context) -> Any:
    """The stored functions, described as text."""
    return ctx.run.mask(library_of(ctx).display())


@native(repeatable=True)
def activate_function_version_wrapper(ctx: Context, name: str, version: int) -> None:
    """Make one version of a stored function the one that runs."""
    registry = library_of(ctx).host.registry
    if not _is_owner(ctx):
        for record in (registry.get(name), registry.get(f"{name}@{version}")):
            if record.provenance.origin is not Origin.GENERATED:
                raise Denied(
                    f"{name} is not generated code, so only the library's owner can choose its version.",
                    hint=f"Run: functionz activate {record.name} {version}",
                )
    registry.activate(name, version)


@native(repeatable=True)
def add_trigger_wrapper(ctx: Context, triggered_function_name: str, triggering_function_name: str) -> None:
    """Run one stored function after each success of another."""
    registry = library_of(ctx).host.registry
    _check_may_trigger(ctx, registry.get(triggered_function_name))
    registry.add_trigger(triggered_function_name, triggering_function_name)


@native(repeatable=True)
def get_logs_wrapper(
    ctx: Context,
    function_name: str | None = None,
    start_date: datetime | None = None,
    end_date: datetime | None = None,
) -> Any:
    """The logged calls of one stored function, or of all, with their arguments and results."""
    logs = library_of(ctx).get_logs(function_name, start_date, end_date)
    # This result is logged too. With earlier ones inside it, each would be twice the size of the last.
    own = ("get_logs", "get_logs_wrapper")
    return ctx.run.mask([log | {"output": None} if log["function_name"] in own else log for log in logs])


# The names under which stored code reaches them, as in `func.get_function(name)`.
add_key = add_key_wrapper
get_function = get_function_wrapper
get_all_functions = get_all_functions_wrapper
get_function_versions = get_function_versions_wrapper
activate_function_version = activate_function_version_wrapper
add_trigger = add_trigger_wrapper
get_logs = get_logs_wrapper


async def _save(ctx: Context, /, **arguments: Any) -> bool:
    call = add_new_function.checked("add_new_function", Args(kwargs=arguments))
    return bool(await add_new_function.function(ctx, *call.args, **call.kwargs))


def _is_owner(ctx: Context) -> bool:
    """Below the root of a run, a model or a trigger chose the arguments."""
    return ctx.caller is None and not ctx.path


def _check_may_trigger(ctx: Context, record: Record) -> None:
    """A trigger runs with its own grants, so adding one must not be a way to borrow them."""
    generated = record.kind is BodyKind.CODE and record.provenance.origin is Origin.GENERATED
    has_access = record.granted or record.policy.network or record.policy.subprocess
    if not _is_owner(ctx) and (has_access or not generated):
        raise Denied(
            f"Only the library's owner can add a trigger to {record.name}.",
            hint="Stored code and agents can add one only to generated code that holds no grant.",
        )
