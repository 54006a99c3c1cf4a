"""The registry's own operations as functions, under the names that BabyAGI gave them.

Only the owner's direct call has the owner's rights. What stored code, a remote client or an agent saves is
generated code: it gets no grant or secret, and cannot displace what the user wrote.
"""

from __future__ import annotations

from datetime import datetime
from typing import Any

from functionz.core.advice import Advice
from functionz.core.blocking import in_thread
from functionz.core.context import Context
from functionz.core.errors import Denied
from functionz.core.records import BodyKind, Origin, Provenance, Record
from functionz.core.term import Args
from functionz.registry import shapes
from functionz.registry.admission import admit
from functionz.registry.drafts import revised_draft
from functionz.registry.natives import native
from functionz.registry.ports import library_of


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
    for version in host.registry.store.versions(name) if triggers else ():
        _check_may_trigger(ctx, version)  # saving an old version's code brings its grants back
    generated = Provenance(Origin.GENERATED, ctx.caller.name if ctx.caller else "an agent", run_id=ctx.run_id)
    draft = await in_thread(
        revised_draft,
        host.registry,
        name,
        code,
        metadata=metadata,
        imports=imports,
        dependencies=dependencies,
        key_dependencies=key_dependencies,
        triggers=triggers,
        provenance=Provenance() if _is_owner(ctx) else generated,
    )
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
    return ctx.run.mask(ctx.host.masker(name)(shapes.function_named(library_of(ctx).host, name)))


@native(repeatable=True)
def get_all_functions_wrapper(ctx: Context) -> Any:
    """Every stored function, with its code and metadata."""
    host = library_of(ctx).host
    return ctx.run.mask([shapes.masked(host, shape) for shape in shapes.all_functions(host)])


@native(repeatable=True)
def get_function_versions_wrapper(ctx: Context, name: str) -> Any:
    """Every version of a stored function, oldest first."""
    return ctx.run.mask(ctx.host.masker(name)(shapes.versions_of(library_of(ctx).host, name)))


@native(repeatable=True)
def get_all_imports_wrapper(ctx: Context) -> list[dict[str, str]]:
    """Every module that a stored function needs, with the package that provides it."""
    needed = {
        item
        for record in library_of(ctx).host.registry.all(builtin=False)
        for item in record.definition.imports
    }
    return [{"name": item.name, "lib": item.lib or item.name} for item in sorted(needed)]


@native(repeatable=True)
def display_functions_wrapper(ctx: Context) -> Any:
    """The stored functions, described as text."""
    return ctx.run.mask(shapes.displayed(library_of(ctx).host, masked=True))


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
                    advice=Advice.ACTIVATE,
                    function=record.name,
                    version=version,
                )
    registry.activate(name, version)


@native(repeatable=True)
def add_trigger_wrapper(ctx: Context, triggered_function_name: str, triggering_function_name: str) -> None:
    """Run one stored function after each success of another."""
    registry = library_of(ctx).host.registry
    for version in registry.versions(triggered_function_name):  # a trigger outlasts a change of version
        _check_may_trigger(ctx, version)
    registry.add_trigger(triggered_function_name, triggering_function_name)


@native(repeatable=True)
def get_logs_wrapper(
    ctx: Context,
    function_name: str | None = None,
    start_date: datetime | None = None,
    end_date: datetime | None = None,
) -> Any:
    """The logged calls of one stored function, or of all, with their arguments and results."""
    host = library_of(ctx).host
    logs = [shapes.masked(host, log) for log in shapes.logs_of(host, function_name, start_date, end_date)]
    # This result is logged too. With earlier ones inside it, each would be twice the size of the last.
    own = "get_logs_wrapper"
    return ctx.run.mask([log | {"output": None} if log["function_name"] == own else log for log in logs])


async def _save(ctx: Context, /, **arguments: Any) -> bool:
    call = add_new_function.checked("add_new_function", Args(kwargs=arguments))
    return bool(await add_new_function.function(ctx, *call.args, **call.kwargs))


def _is_owner(ctx: Context) -> bool:
    """Below the root of a run, a model or a trigger chose the arguments."""
    return ctx.caller is None and not ctx.path


def _check_may_trigger(ctx: Context, record: Record) -> None:
    """A trigger runs with its own grants, so adding one must not be a way to borrow them."""
    generated = record.kind is BodyKind.CODE and record.provenance.origin is Origin.GENERATED
    if not _is_owner(ctx) and (record.has_access or not generated):
        raise Denied(
            f"Only the library's owner can add a trigger to {record.name}.",
            hint="Stored code and agents can add one only to generated code that holds no grant.",
        )
