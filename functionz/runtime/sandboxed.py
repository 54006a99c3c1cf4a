"""Python functions as terms that run in the sandbox, without being stored."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, overload

from functionz.core.context import Caller, Context
from functionz.core.grants import Grants, GrantsLike, PolicyLike, SandboxPolicy
from functionz.core.messages import Schema
from functionz.core.source.extraction import is_registered
from functionz.core.term import Args, Term
from functionz.runtime.terms.fields import assign
from functionz.runtime.terms.tool import TermLike, Tool, as_term
from functionz.runtime.terms.tree import rewrite
from functionz.sandbox.access import ResourceLimiter
from functionz.sandbox.live import source_for
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program

__all__ = ["ResourceLimiter", "SandboxedTool", "SecureExecutor", "sandboxed"]


@dataclass(frozen=True, init=False)
class SandboxedTool(Tool):
    """A `Tool` whose function runs in a sandbox, from its source. Call it as a term or as the function.

    It gets copies of the constants and plain data that it uses. One that needs a live object, such as a
    connection, is refused here with an `InputError`.
    """

    program: Program = field(init=False, repr=False, compare=False, default=Program("", ""))

    def __init__(
        self,
        name: str,
        fn: Callable[..., Any],
        policy: PolicyLike = None,
        grants: GrantsLike = None,
        *,
        description: str = "",
        pure: bool = False,
        parameters: Schema | None = None,
    ) -> None:
        super().__init__(name, fn, description, pure, parameters)
        own = getattr(fn, "__name__", "")
        entry = own if own.isidentifier() else f"{name}_tool" if name.isidentifier() else "tool"
        source, dependencies = source_for(entry, fn)
        access: dict[str, Any] = {"grants": Grants.of(grants), "policy": SandboxPolicy.of(policy)}
        assign(self, program=Program(entry, source, dependencies, **access))

    @property
    def policy(self) -> SandboxPolicy:
        return self.program.policy

    async def apply(self, x: Any, ctx: Context) -> Any:
        call = self._bound(self.arguments(x))
        program = replace(self.program, grants=self.program.grants | ctx.grants, stored=False)
        remedy = f"Give {self.name} grants=[{{grant}}]."
        inner = ctx.acting_for(Caller(self.name, program.grants, remedy, kind="user code"))
        request = {"tool": self.name, "args": call.args, "kwargs": call.kwargs}
        return await ctx.effect(lambda: run_program(program, call, inner), request, repeatable=self.pure)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        ctx = kwargs.pop("ctx") if isinstance(kwargs.get("ctx"), Context) else None
        if args and isinstance(args[-1], Context):
            args, ctx = args[:-1], args[-1]
        return super().__call__(args[0] if len(args) == 1 and not kwargs else Args(args, kwargs), ctx)


@overload
def sandboxed(function: Callable[..., Any], /) -> SandboxedTool: ...
@overload
def sandboxed(
    policy: PolicyLike = None, *, grants: GrantsLike = None, name: str = "", **limits: Any
) -> Callable[[Callable[..., Any]], SandboxedTool]: ...
def sandboxed(policy: Any = None, *, grants: GrantsLike = None, name: str = "", **limits: Any) -> Any:
    """Make a function a `SandboxedTool`: `@sandboxed`, `@sandboxed("strict")` or `@sandboxed(timeout=5)`."""
    if callable(policy):
        return sandboxed(grants=grants, name=name, **limits)(policy)
    changed = SandboxPolicy.of(vars(SandboxPolicy.of(policy)) | limits)
    return lambda function: SandboxedTool(name or as_term(function).label, function, changed, grants)


@dataclass(frozen=True)
class SecureExecutor:
    """Moves every `Tool` of a term tree into the sandbox. Hooks that are not tools stay in this process."""

    policy: PolicyLike = None
    grants: GrantsLike = None

    def wrap(self, term: TermLike) -> Term:
        """A copy of `term` with its tools sandboxed. One that cannot be is an `InputError`, never skipped."""
        return rewrite(as_term(term), self._sandboxed)

    def run(self, term: TermLike, x: Any = "", ctx: Context | None = None) -> Any:
        return self.wrap(term)(x, ctx)

    def _sandboxed(self, term: Term) -> Term:
        # A term or a record under a tool's name is no code of this process.
        if not isinstance(term, Tool) or isinstance(term, SandboxedTool):
            return term
        if isinstance(term.fn, Term) or is_registered(term.fn):
            return term
        described: dict[str, Any] = {
            name: getattr(term, name) for name in ("description", "pure", "parameters")
        }
        return SandboxedTool(term.name, term.fn, self.policy, self.grants, **described)
