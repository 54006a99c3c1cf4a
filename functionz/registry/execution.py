"""A record as a term: running its body with what it was granted, then whatever it triggers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

from functionz.core import limits
from functionz.core.advice import Advice
from functionz.core.context import Caller, Context
from functionz.core.errors import BudgetSpent, FunctionError, FunctionzError, SandboxViolation
from functionz.core.grants import Grants
from functionz.core.messages import Signature
from functionz.core.records import BUILTIN, BodyKind, Definition, Origin, Record
from functionz.core.schemas import revive
from functionz.core.term import Args, Term
from functionz.registry.natives import Native
from functionz.registry.registry import Registry, split_reference
from functionz.registry.supplying import Supply, supplies_under
from functionz.registry.vault import Vault
from functionz.sandbox.allowances import Allowance, Strict, Trial, refuse_if_dry
from functionz.sandbox.compiling import compiled
from functionz.sandbox.environments import readers_beside
from functionz.sandbox.program import Program
from functionz.sandbox.runner import run_program

__all__ = ["Allowance", "Executor", "RecordTerm", "Strict", "Trial", "fire"]


@dataclass(frozen=True)
class _Chain:
    """The records whose triggers led here."""

    names: tuple[str, ...] = ()
    fired: Iterator[int] = field(default_factory=count)
    """Counts across the whole cascade: functions that all trigger each other have factorially many chains."""


@dataclass(frozen=True)
class _Chore:
    """The code of the outermost function that was lent files, and of those under it.

    One of them reads a table and another adds up a column, so a file is checked for what any of them uses.
    """

    code: tuple[str, ...]


@dataclass(frozen=True)
class Executor:
    registry: Registry
    vault: Vault
    native: Callable[[str], Native]
    """Finds the host function of a key."""

    def resolve(self, reference: str) -> RecordTerm:
        term = self.registry.cached((Executor, reference), lambda: self.term(self.registry.get(reference)))
        # A loaded term may hold state, such as a channel, which one run must not leave to the next.
        return replace(term) if term.record.kind is BodyKind.TERM else term

    def term(self, record: Record) -> RecordTerm:
        """`record` need not be stored: one that is on trial has version 0."""
        return RecordTerm(record, tuple(self.registry.store.triggered_by(record.name)), self)


@dataclass(frozen=True)
class RecordTerm(Term):
    record: Record
    triggered: tuple[str, ...]
    executor: Executor = field(repr=False, compare=False)

    @property
    def label(self) -> str:
        return self.record.name

    def signature(self) -> Signature:
        return self.record.signature()

    def accept(self, call: Args) -> Any:
        return self._body.accept(call) if self.record.kind is BodyKind.TERM else call

    def span_data(self, x: Any) -> dict[str, Any]:
        record = self.record
        if record.kind is not BodyKind.TERM:
            x = self._arguments(x).named(record.definition.parameters)
        if record.kind is BodyKind.NATIVE:
            x = self.executor.native(record.definition.body).shown(x)
        stored = {"record": record.ref, "version": record.version} if record.version else {}
        return {"op": record.kind.value, "input": x, **stored}

    async def apply(self, x: Any, ctx: Context) -> Any:
        record, on_trial = self.record, ctx.find(Trial) is not None
        if on_trial:
            ctx.note(trial=True)
        if (chain := ctx.find(_Chain)) and chain.names[-1] == record.name:
            ctx.note(triggered_by=chain.names[-2])
        if record.kind is BodyKind.CODE:
            result = await self._run_code(self._arguments(x), ctx)
        elif record.kind is BodyKind.TERM:
            await self._check_reach(ctx)
            result = await ctx.providing(self).call(self._body, x)
        else:
            result = await self.executor.native(record.definition.body).run(
                record.name, self._arguments(x), ctx
            )
        if self.triggered and not on_trial:
            await fire(record.name, self.triggered, result, ctx)
        return result

    def stands_for(self, term: Term) -> bool:
        """Whether `term` is this record's whole body, and so may act with its grants."""
        return self.record.kind is BodyKind.TERM and self._body is term

    @cached_property
    def _body(self) -> Term:
        from functionz.runtime.terms.codec import load_term

        return load_term(self.record.definition.body)

    @cached_property
    def _supply(self) -> Supply:
        record = self.record
        return Supply(self.executor.registry, record.name, record.definition.packages, record.granted)

    @cached_property
    def _supplies_under(self) -> list[Supply]:
        return supplies_under(self.executor.registry, self.record)

    async def _check_reach(self, ctx: Context) -> None:
        """Read from the body, since what an imported record says that it needs may be less."""
        from functionz.runtime.terms.tree import reach, walk

        record, wanted = self.record, reach(self._body)
        kind = ctx.caller.kind if wanted and ctx.caller else "user code"
        # A remote client may use an agent with its documents, memory and model, but not with its peers.
        if kind == "generated code" or (
            kind == "remote" and any(node.reaches() for node in walk(self._body))
        ):
            await ctx.require(f"call:{record.name}")
        for path in wanted.targets("write"):
            refuse_if_dry(ctx, f"write:{path}")
        for grant in wanted - record.granted:
            await ctx.acting_for(Caller(record.name, record.granted)).require(grant)

    @cached_property
    def _names(self) -> dict[str, str]:
        """What each dependency's bare name stands for. Built-ins call each other, whatever shadows them."""
        prefix = BUILTIN if self.record.builtin else ""
        return {
            split_reference(reference)[0].removeprefix(BUILTIN): prefix + reference
            for reference in self.record.definition.dependencies
        }

    def _means_builtin(self, name: str, ctx: Context) -> bool:
        """Whether `name` is a dependency that no function of the user's shadows."""
        term = ctx.resolve(self._names[name]) if name in self._names else None
        return isinstance(term, RecordTerm) and term.record.builtin

    def _arguments(self, x: Any) -> Args:
        parameters = self.record.definition.parameters
        call, schemas = Args.of(x, parameters), parameters.get("properties", {})
        args = (*map(revive, call.args, schemas.values()), *call.args[len(schemas) :])
        return Args(args, {name: revive(value, schemas.get(name)) for name, value in call.kwargs.items()})

    async def _run_code(self, call: Args, ctx: Context) -> Any:
        record, definition = self.record, self.record.definition
        ctx = await self.as_itself(ctx)
        assert ctx.caller is not None
        secrets = {name: self.executor.vault.get(name) for name in definition.secrets}
        ctx.run.mask.add(filter(None, secrets.values()))  # one may have been stored since the run began
        for supply in self._supplies_under:  # now, since an install would use up this function's time
            with suppress(FunctionzError):  # the call that needs it will say
                await supply.environment(ctx)
        program = Program(
            name=record.name,
            source=definition.body,
            dependencies=tuple(self._names),
            readers=tuple(
                name for name in readers_beside(definition.packages) if self._means_builtin(name, ctx)
            ),
            imports=definition.imports,
            secrets={name: value for name, value in secrets.items() if value is not None},
            grants=(ctx.caller.grants | ctx.grants).access,
            policy=record.policy,
            environment=await self._supply.environment(ctx) if definition.packages else "",
            table_from=lambda name: _table_returned(ctx.resolve(self._names.get(name, name))),
        )
        try:
            return await ctx.effect(
                lambda: self._run_program(program, call, ctx),
                [definition.hash, call.args, call.kwargs],
                repeatable=definition.pure or not (record.has_access or _can_change_things(program.grants)),
            )
        except SandboxViolation as error:
            if record.builtin and (grant := error.context.get("grant")):  # a built-in cannot be granted it
                error.hint = f"Give the run that file with --file, or with Context(grants={grant!r})."
                error.context["advice"] = Advice.ATTACH
            raise
        except FunctionError as error:
            if error.type_name == "NameError" and (meant := _meant(definition, error)):
                error.hint = f"Did you mean {meant}?"
            elif unset := [
                name for name, value in secrets.items() if value is None and name in error.message
            ]:
                error.hint = f"If {unset[0]} is a secret, store it with: functionz secret set {unset[0]}"
                error.context.update(advice=Advice.STORE_SECRET, secret=unset[0])
            raise

    async def _run_program(self, program: Program, call: Args, ctx: Context) -> Any:
        trial, lent = ctx.find(Trial), program.grants.targets("read")
        if not lent or self.record.builtin or (trial and not trial.observes):
            return await run_program(program, call, ctx)
        from functionz.registry.expectations.checking import run_checked

        chore = ctx.find(_Chore) or _Chore(self._code_under(ctx))
        program = replace(program, around="\n".join(code for code in chore.code if code != program.source))
        return await run_checked(self.executor.registry, self.record, program, call, ctx.providing(chore))

    def _code_under(self, ctx: Context) -> tuple[str, ...]:
        """Its own body, and those of the functions that it may call, other than built-ins."""
        found = [self]
        for caller in found:
            for reference in caller._names.values():
                with suppress(FunctionzError):  # the call that needs it will say
                    term = ctx.resolve(reference)
                    if isinstance(term, RecordTerm) and not term.record.builtin and term not in found:
                        found.append(term)
        return tuple(term.record.definition.body for term in found if term.record.kind is BodyKind.CODE)

    async def as_itself(self, ctx: Context) -> Context:
        """The context in which this code acts, once it is clear that it may run."""
        record, outer = self.record, ctx.caller
        if record.builtin:  # it acts for whoever called it, with that one's grants
            return ctx.acting_for(replace(outer or Caller(record.name, kind="user code"), names=self._names))
        generated, wanted = record.provenance.origin is not Origin.USER, record.definition.wanted.access
        # Generated code must not borrow what it was never given, not even through a user's plain wrapper.
        if outer is not None and outer.kind == "generated code":
            if record.has_access:
                await ctx.require(f"call:{record.name}")
            elif not (generated or wanted or outer.grants.covers(f"call:{record.name}")):
                return ctx.acting_for(replace(outer, names=self._names))
        caller = Caller(
            record.name,
            record.granted,
            kind="generated code" if generated else "user code",
            names=self._names,
        )
        unapproved: Grants = wanted - record.granted
        for grant in unapproved:
            await ctx.acting_for(caller).require(grant)
        return ctx.acting_for(replace(caller, grants=record.granted | unapproved) if unapproved else caller)


async def fire(source: str, listeners: Sequence[str], result: Any, ctx: Context) -> None:
    """Run what `source` triggers. A failure is logged in the listener's own span, and is not the caller's."""
    outer = ctx.find(_Chain) or _Chain()
    chain = outer.names if source in outer.names[-1:] else (*outer.names, source)
    for name in listeners:
        if name in chain:
            continue
        if (fired := next(outer.fired)) >= limits.TRIGGERED_CALLS:
            if fired == limits.TRIGGERED_CALLS:
                ctx.emit("notice", message=f"Triggers were stopped after {fired:,} calls in one cascade.")
            return
        try:
            target = ctx.resolve(name)
            call = Args((result,) if target.signature().parameters.get("properties") else ())
            await ctx.acting_for(None).providing(_Chain((*chain, name), outer.fired)).invoke(target, call)
        except BudgetSpent:
            raise
        except Exception:
            continue


def _meant(definition: Definition, error: FunctionError) -> str:
    from functionz.core.source.analysis import misspelt_in

    return next((meant for name, meant in misspelt_in(definition).items() if repr(name) in error.message), "")


def _table_returned(term: object) -> str:
    if not isinstance(term, RecordTerm) or term.record.kind is not BodyKind.CODE:
        return ""
    return compiled(term.record.name, term.record.definition.body, False).table_returned


def _can_change_things(lent: Grants) -> bool:
    return bool(lent.targets("write") or lent.targets("host"))
