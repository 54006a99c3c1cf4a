"""The context: one run, seen from one place in its term tree."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from shlex import quote
from typing import Any, Literal, TypeVar

from functionz.core import values
from functionz.core.advice import Advice, advice_in
from functionz.core.arguments import Args
from functionz.core.clock import Clock, stopped_clocks
from functionz.core.errors import ConfigError, Denied, FunctionzError, explain
from functionz.core.events import END, ERROR, START, Event, Sink, Trace, format_tree
from functionz.core.gate import Confirm, Decision, Gate, Rule, Verdict
from functionz.core.grants import Grants, GrantsLike
from functionz.core.journal import Entry, Journal, Status, call_digest
from functionz.core.masking import Masker
from functionz.core.messages import ToolCall, Usage
from functionz.core.ports import Callee, Host, Library, Model, ModelLike, package
from functionz.core.run import Budget, Run, Span, new_run_id, spent

T = TypeVar("T")

_NO_INPUT = Args()


@dataclass(frozen=True)
class Caller:
    """Whoever is acting, when that is not the library's owner: stored code, or a remote client."""

    name: str
    grants: Grants = Grants()
    remedy: str = ""
    """How to allow a refused `{grant}`, where `functionz grant` is not the way."""
    kind: Literal["user code", "generated code", "remote"] = "remote"
    names: Mapping[str, str] = field(default_factory=dict)
    """What its bare names stand for, where that is not the name itself: a pinned version, a built-in."""


class Context:
    """Make one to set how terms run and to read their trace: `ctx = Context(); term(x, ctx)`.

    Each top-level call on it is a run of its own. Inside `apply`, a term gets the context of its span.

    Args:
        library: Where names resolve and runs are logged. By default, the default library.
        model: For terms that name none, in place of the library's.
        confirm: Asks the user when the gate says so. Without it, such calls are refused.
        grants: Lent to every function of the run, as `ask --file` lends a file.
        caller: Whose grants host functions check. `None` is the owner, who needs none.
        environment: Objects that terms find by type.
        journal: True stores a journal, so that any process can resume the run, and False keeps none. By
            default a stored term's is stored, and any other is kept in memory along with the trace.
        log: Whether the library stores the run.
        trace: Whether `ctx.trace` keeps it.
    """

    def __init__(
        self,
        library: Library | None = None,
        *,
        model: ModelLike = None,
        budget: Budget | None = None,
        confirm: Confirm | None = None,
        grants: GrantsLike = None,
        caller: Caller | None = None,
        sinks: Iterable[Sink] = (),
        environment: Iterable[object] = (),
        journal: Journal | bool | None = None,
        run_id: str | None = None,
        log: bool = True,
        trace: bool = True,
    ) -> None:
        self.trace = Trace()
        self.gate = Gate(confirm=confirm)
        self.grants = Grants.of(grants)
        self.caller = caller
        self._library = library
        self._model = model
        self._budget = budget or Budget()
        self._sinks: tuple[Sink, ...] = (self.trace, *sinks) if trace else tuple(sinks)
        self._environment: Mapping[type, object] = {type(item): item for item in environment}
        self._stand_ins: Mapping[str, Callee] = {}
        self._next_journal = journal if isinstance(journal, Journal) else None
        self._last_journal = self._next_journal
        self._journalling = journal if isinstance(journal, bool) else None
        self._log = log
        self._next_run_id = run_id
        self._last_run_id = run_id or ""
        self._last_mask: Masker | None = None
        self._span = Span("")  # outside a run, this only adds up what its runs spent
        self._run: Run | None = None

    # Where this is

    @property
    def library(self) -> Library:
        if self._library is None:
            self._library = package.default_library()
        return self._library

    @property
    def host(self) -> Host:
        return self.library.host

    @property
    def run(self) -> Run:
        if self._run is None:
            raise ConfigError("This context is not inside a run.", hint="Use `await ctx.call(term, x)`.")
        return self._run

    @property
    def running(self) -> bool:
        return self._run is not None

    @property
    def run_id(self) -> str:
        """This run's id or, from outside, that of the latest run."""
        return self._run.id if self._run else self._last_run_id

    @property
    def journal(self) -> Journal | None:
        """This run's journal or, from outside, that of the latest run."""
        return self._run.journal if self._run else self._last_journal

    @property
    def mask(self) -> Masker:
        """Masks the secrets of this run or, from outside, of the latest run."""
        return self._run.mask if self._run else self._last_mask or self.host.masker()

    @property
    def chosen_model(self) -> ModelLike:
        """The model that was asked for in place of the library's, if any."""
        return self._model

    @property
    def path(self) -> str:
        return self._span.path

    @property
    def callers(self) -> list[str]:
        """The names of the spans above this one, nearest first."""
        names, span = [], self._span.parent
        while span is not None and span.parent is not None:
            names.append(span.name)
            span = span.parent
        return names

    @property
    def usage(self) -> Usage:
        """Tokens spent so far in this span and below it."""
        return self._span.usage

    @property
    def model_calls(self) -> int:
        return self._span.model_calls

    def print_trace(self) -> None:
        print(format_tree(self.trace))

    def restore(self, run_id: str, journal: Journal, trace: Iterable[Event]) -> None:
        """Take up an earlier run. The next call goes on from `journal`, if it is the same call."""
        self._last_run_id, self._last_journal, self._next_journal = run_id, journal, journal
        self.trace.extend(trace)

    # Running things

    async def call(self, term: Callee | str, x: Any = _NO_INPUT, key: str | int | None = None) -> Any:
        """Run a term, or the record of this name, in a span of its own.

        A function of several parameters takes a dict or a tuple of them. Within a run, concurrent calls
        must each pass a different, stable `key`.
        """
        if isinstance(term, str):
            term = self.resolve(term) if self._run else self.host.resolve(term)
        x = term.accept(x) if x is _NO_INPUT else x
        if self._library is None:
            self._library = term.own_library
        name, data = term.label, term.span_data(x)
        async with self.span(name, key, **data) if self._run else self._root(name, data, term, x) as ctx:
            result = await term.apply(x, ctx)
            ctx.note(result=result)
            return result

    async def invoke(self, tool: Callee | str, call: Args, key: str | int | None = None) -> Any:
        """Call a term or a record for a model or for stored code: through the gate, with arguments."""
        names = self.caller.names if self.caller else {}
        term = self.resolve(names.get(tool, tool)) if isinstance(tool, str) else tool
        await self.pass_gate(term, call)
        return await self.call(term, term.accept(call), key)

    async def pass_gate(self, term: Callee, call: Args, call_id: str = "") -> None:
        """Return if `term` may be called so, or raise `Denied`."""
        if self.gate.rule is not None:
            signature = term.signature()
            named = call.named(signature.parameters)
            with stopped_clocks(self.find(Clock)):
                await self.gate.check(ToolCall(signature.name, named, call_id), self.emit)

    @asynccontextmanager
    async def span(self, name: str, key: str | int | None = None, /, **data: Any) -> AsyncIterator[Context]:
        """A step that is not a term of its own. From outside a run, this starts one."""
        if self._run is None:
            async with self._root(name, data, None, None) as root:
                yield root
        else:
            ctx = self._with(_span=self._span.child(name, name if key is None else key))
            async with ctx._reported(data):
                yield ctx

    async def effect(
        self, action: Callable[[], Awaitable[T]], request: Any = None, *, repeatable: bool = False
    ) -> T:
        """Do something that is not deterministic, once: a resumed run gets the result from its journal.

        The result must be a value that `values` can encode. `request` is what decides it, for a
        replay to compare. An effect that was cut off runs again only if it is `repeatable`.
        """
        if self.run.journal is None:
            return await action()
        asked = values.dumps(self.run.mask(request), lenient=True)
        entry = Entry(self._span.place("!"), self._span.name, asked, repeatable)
        result: T = await self.run.journal.once(entry, action)
        return result

    def resolve(self, reference: str) -> Callee:
        if reference in self._stand_ins:
            return self._stand_ins[reference]
        resolved, versions = self.run.resolved, self.run.journal.versions if self.run.journal else {}
        if reference not in resolved:
            resolved[reference] = self.host.resolve(versions.get(reference, reference))
            if version := self.host.journals.version_of(resolved[reference]):
                versions[reference] = version
        return resolved[reference]

    def model(self, wanted: ModelLike = None) -> Model:
        return self.host.model(self._model if wanted is None else wanted)

    async def require(self, grant: str) -> None:
        """Return if whoever is calling holds `grant` or the user agrees now. Otherwise raise `Denied`."""
        caller = self.caller
        if caller is None or (caller.grants | self.grants).covers(grant):
            return
        remedy = caller.remedy.replace("{grant}", grant)
        hint = remedy or f"Allow it with: functionz grant {quote(caller.name)} {quote(grant)}"
        decision = Decision(Verdict.ASK, f"{caller.name} lacks the grant {grant}", hint, {"grant": grant})
        try:
            with stopped_clocks(self.find(Clock)):
                await self.gate.enforce(ToolCall(self._span.name, {}), decision, self.emit)
        except Denied as error:
            if not remedy:
                error.context.update(advice=Advice.GRANT, function=caller.name)
            raise

    # Reporting

    def emit(self, kind: str, /, **data: Any) -> None:
        run, span = self.run, self._span
        masked = {key: run.mask(value) for key, value in data.items()}
        event = Event(kind, run.id, span.path, span.name, time.time(), masked)
        for sink in self._sinks:
            sink(event)

    def note(self, **data: Any) -> None:
        """Add to what this span's closing event says."""
        self._span.notes.update(data)

    def charge(self, usage: Usage = Usage(), calls: int = 0) -> None:
        self._span.charge(usage, calls)

    # The same place, with something changed for whatever runs below

    def narrowed(self, rule: Rule, confirm: Confirm | None = None) -> Context:
        return self._with(gate=self.gate.narrowed(rule, confirm))

    def acting_for(self, caller: Caller | None) -> Context:
        return self._with(caller=caller)

    def within(self, library: Library) -> Context:
        """Let names and the default model be those of another library. The run is logged where it began."""
        return self._with(_library=library)

    def lending(self, grants: Grants) -> Context:
        """Lend more to every function below. Only for what the user gave with this very request."""
        return self._with(grants=self.grants | grants)

    def using(self, model: ModelLike) -> Context:
        return self if model is None else self._with(_model=model)

    def resolving(self, terms: Mapping[str, Callee]) -> Context:
        """Let names mean these terms instead of the library's records."""
        return self._with(_stand_ins={**self._stand_ins, **terms})

    def watched_by(self, *sinks: Sink) -> Context:
        return self._with(_sinks=(*self._sinks, *sinks))

    def providing(self, *objects: object) -> Context:
        """Put objects in the environment, one a type."""
        return self._with(_environment={**self._environment, **{type(item): item for item in objects}})

    def find(self, kind: type[T]) -> T | None:
        """The environment's object of this type, or else the latest one of a subclass."""
        for item in (self._environment.get(kind), *reversed(list(self._environment.values()))):
            if isinstance(item, kind):
                return item
        return None

    def _with(self, **changes: Any) -> Context:
        ctx = object.__new__(type(self))  # several times a span, where `copy.copy` is slow
        vars(ctx).update(vars(self), **changes)
        return ctx

    @asynccontextmanager
    async def _root(
        self, name: str, data: dict[str, Any], term: Callee | None, x: Any
    ) -> AsyncIterator[Context]:
        journal = self._restored_journal(name, data)
        async with self._new_run(name, journal) as root, root._reported(data):
            if journal is None and self._journalling is not False:
                journal = await root._new_journal(name, data, term, x)
            root.run.journal = self._last_journal = journal
            async with root._journalled(), root._on_time():
                yield root

    def _restored_journal(self, name: str, data: dict[str, Any]) -> Journal | None:
        journal, self._next_journal = self._next_journal, None
        if journal is None or not journal.call:
            return journal
        if journal.call != call_digest(name, data.get("input")):
            return None
        self._next_run_id = self._last_run_id
        self.trace[:] = [event for event in self.trace if event.run_id != self._last_run_id]  # it comes again
        return journal

    async def _new_journal(
        self, name: str, data: dict[str, Any], term: Callee | None, x: Any
    ) -> Journal | None:
        journal = None
        if term is not None and (self._log or self._journalling):
            journal = await self.host.journals.begin(self, term, x, required=bool(self._journalling))
        if journal is not None and self._log:
            await self.host.log.flush()  # so that its id can be found, however soon it is killed
        if any(sink is self.trace for sink in self._sinks):
            journal = journal or Journal()
            journal.call = call_digest(name, data.get("input"))
        return journal

    @asynccontextmanager
    async def _journalled(self) -> AsyncIterator[None]:
        journal = self.run.journal
        try:
            yield
        except (Exception, asyncio.CancelledError) as error:
            if journal is not None:
                await journal.close(None, error)
                if journal.is_stored and any(item.status is Status.DONE for item in journal.entries.values()):
                    message = f"To go on from here: functionz resume {self.run_id}"
                    self.emit("notice", message=message, advice=Advice.RESUME)
            raise
        if journal is not None:
            await journal.close(self._span.notes.get("result"), None)

    @asynccontextmanager
    async def _new_run(self, name: str, resumed: Journal | None) -> AsyncIterator[Context]:
        self._last_run_id, self._next_run_id = self._next_run_id or new_run_id(), None
        root = Span(name, parent=self._span)
        mask = self._last_mask = self.host.masker(name, *(resumed.versions if resumed else ()))
        run = Run(self._last_run_id, self._budget, mask, None, root)
        ctx = self._with(_run=run, _span=root)
        log = self.host.log if self._log else None
        try:
            with mask.joined():
                yield ctx if log is None else ctx.watched_by(log, *self.host.exporters)
        finally:
            if log is not None:
                await log.flush()

    @asynccontextmanager
    async def _reported(self, data: dict[str, Any]) -> AsyncIterator[None]:
        span, began = self._span, time.perf_counter()

        def close(kind: str, **outcome: Any) -> None:
            if span.model_calls:
                outcome |= {"model_calls": span.model_calls, "tokens": span.usage.total_tokens}
            self.emit(kind, **{**data, **span.notes, **outcome, "seconds": time.perf_counter() - began})

        self.emit(START, **data)
        try:
            yield
        except (asyncio.CancelledError, GeneratorExit):
            close(ERROR, error="Cancelled.", cancelled=True)
            raise
        except Exception as error:
            self.run.mask.scrub(error)
            if isinstance(error, FunctionzError):
                span.notes.update(code=error.code.value, details=error.context)
            if advice := advice_in(error):
                span.notes.update(advice=advice)
            close(ERROR, error=explain(error))
            raise
        close(END)

    @asynccontextmanager
    async def _on_time(self) -> AsyncIterator[None]:
        seconds = self._budget.seconds
        try:
            async with asyncio.timeout(seconds) as limit:
                yield
        except TimeoutError:
            if seconds is None or not limit.expired():
                raise
            raise spent(seconds, "seconds") from None
