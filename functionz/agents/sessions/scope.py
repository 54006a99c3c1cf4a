"""What a user's bodies, hooks and tools can reach without being handed it: the session and its context."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, Self, TypeAlias, TypeVar, overload

from functionz.core.context import Context
from functionz.core.errors import ConfigError, ErrorCode
from functionz.core.run import new_run_id

T = TypeVar("T")
Session: TypeAlias = Any
"""A `LanguageModelSession`. What a session is declared from only hands it on to the user's own code."""


@dataclass(eq=False)
class Scope:
    ctx: Context
    session: Session | None
    outer: Scope | None
    lock: threading.Lock | None = None
    """For a tool on a thread: what it must hold from its first look at shared objects until it returns."""
    holding: bool = False
    open: bool = True
    """A task inherits the scope that it was started in, and may outlive it."""

    def share(self) -> None:
        """Call before handing out the session or an environment object."""
        if self.lock is not None and not self.holding:
            self.holding = self.lock.acquire()


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)
_shared_run_id: ContextVar[str | None] = ContextVar("shared_run_id", default=None)


def scopes() -> Iterator[Scope]:
    """The scopes that the caller is inside, innermost first."""
    scope = _scope.get()
    while scope is not None:
        if scope.open:
            yield scope
        scope = scope.outer


def current_scope() -> Scope | None:
    return next(scopes(), None)


def calling_context(otherwise: Context | None = None) -> Context:
    """Where a call made here belongs: in the run that is going on, or else in a new one."""
    scope = current_scope()
    return scope.ctx if scope else otherwise or Context(trace=False)


@contextmanager
def entered(
    ctx: Context, session: Session | None = None, lock: threading.Lock | None = None
) -> Iterator[None]:
    scope = Scope(ctx, session, current_scope(), lock)
    token = _scope.set(scope)
    try:
        yield
    finally:
        scope.open = False
        _scope.reset(token)
        if lock is not None and scope.holding:
            lock.release()


@contextmanager
def run_scope(run_id: str | None = None) -> Iterator[str]:
    """Give the trace events of all calls in the block one `run_id`. The library logs each call apart."""
    run_id = run_id or new_run_id()
    token = _shared_run_id.set(run_id)
    try:
        yield run_id
    finally:
        _shared_run_id.reset(token)


def current_run_id() -> str | None:
    """The `run_id` that trace events get here, or `None` outside any run and any `run_scope`."""
    scope = current_scope()
    return _shared_run_id.get() or (scope.ctx.run_id if scope and scope.ctx.running else None)


class EnvironmentObject:
    """A base for what agents share. Inject one with `.environment(obj)`; reach it with `Environment`."""


class Environment(Generic[T]):
    """An attribute of a tool, instructions or a profile that gives the environment's object of a type.

    Write `notebook = Environment(Notebook)` in the class. It is no part of a tool's schema.
    """

    def __init__(self, kind: type[T]) -> None:
        if not isinstance(kind, type):
            raise ConfigError(f"Environment takes a class, not {kind!r:.80}.")
        self.kind = kind

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: object, owner: type) -> T | Self:
        if instance is None:
            return self
        scope, name = current_scope(), self.kind.__name__
        if scope is None or (found := scope.ctx.find(self.kind)) is None:
            raise ConfigError(
                f"{owner.__name__} needs a {name}, and its environment has none.",
                hint=f"Give the session or its group one: .environment({name}()).",
                code=ErrorCode.MISSING_ENVIRONMENT,
                type=name,
            )
        scope.share()
        return found
