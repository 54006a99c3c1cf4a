"""What a program declares of a function, and the stand-in that it gets back for one."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import replace
from typing import Any, ParamSpec, TypedDict, TypeVar, cast

from functionz.core.blocking import block
from functionz.core.context import Context
from functionz.core.errors import InputError, did_you_mean
from functionz.core.events import Event
from functionz.core.grants import GrantsLike, PolicyLike
from functionz.core.term import Args, Term
from functionz.registry.admission import save_drafts
from functionz.registry.drafts import ExampleLike, code_draft
from functionz.registry.ports import OpenLibrary
from functionz.sandbox.allowances import Strict

P = ParamSpec("P")
T = TypeVar("T")


class Options(TypedDict, total=False):
    """What can be said of a function beyond what BabyAGI could."""

    examples: Iterable[ExampleLike]
    """`(arguments, expected)` pairs, which this version and every later one must pass."""
    grants: GrantsLike
    """The files and hosts that it may reach, such as `["read:data", "host:example.com"]`."""
    policy: PolicyLike
    tags: Iterable[str]
    pure: bool
    """Equal arguments give an equal result and change nothing."""
    force: bool
    """Save it even if an example fails."""


_BY_POSITION = ("metadata", "imports", "dependencies", "triggers", "key_dependencies")


def declarations(options: Options, *by_position: object) -> tuple[bool, dict[str, Any]]:
    """`force`, and the rest. BabyAGI's hand-written parameter lists are dropped: the code says it better."""
    given = {
        key: value for key, value in options.items() if key not in ("input_parameters", "output_parameters")
    }
    if unknown := min(given.keys() - Options.__optional_keys__, default=None):
        hint = did_you_mean(unknown, [*Options.__optional_keys__, *_BY_POSITION])
        raise InputError(
            f"A function has no option {unknown!r}.",
            hint='Write metadata={"description": ...}.' if unknown == "description" else hint,
        )
    return bool(given.pop("force", False)), given | dict(zip(_BY_POSITION, by_position, strict=True))


def register(
    library: OpenLibrary, function: Callable[P, T], declared: dict[str, Any], *, force: bool
) -> Callable[P, T]:
    """Store `function`, and give one like it that runs what is stored."""
    from functionz.core.source.analysis import several
    from functionz.core.source.extraction import extract
    from functionz.registry.files import with_siblings

    found = extract(function, several(declared["key_dependencies"]))
    declared = declared | {"dependencies": with_siblings(found, declared["dependencies"])}
    draft = code_draft(library.host.registry, found.name, found.code, **declared)
    save_drafts(library, [replace(draft, declared=True)], force=force)

    def call(*args: Any, **kwargs: Any) -> Any:
        return block(call_stored(library, found.name, Args(args, kwargs)))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await call_stored(library, found.name, Args(args, kwargs))

    chosen = awaited if inspect.iscoroutinefunction(function) else call
    return cast("Callable[P, T]", functools.wraps(function)(chosen))


def call_stored(library: OpenLibrary, name: str, call: Args) -> Coroutine[Any, Any, Any]:
    """A change in its data is a Python warning. `strict` is ours, unless the function could take it."""
    term, kwargs, changes = library.host.resolve(name), dict(call.kwargs), list[str]()
    strict = "strict" in kwargs and not _takes(term, "strict") and kwargs.pop("strict")
    x = term.accept(Args(call.args, kwargs))

    def hear(event: Event) -> None:
        if event.kind == "remark" and event["level"] == "change":
            changes.append(event["message"])

    async def run() -> Any:
        ctx = Context(library, sinks=[hear], environment=[Strict()] if strict else [], trace=False)
        result = await ctx.call(term, x)
        for change in changes:
            warnings.warn_explicit(change, UserWarning, f"<function {name}>", 1, module="functionz")
        return result

    return run()


def _takes(term: Term, name: str) -> bool:
    parameters = term.signature().parameters
    return name in parameters.get("properties", ()) or bool(parameters.get("additionalProperties"))
