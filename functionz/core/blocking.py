"""Crossing between blocking code and the async core."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import inspect
import os
import threading
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from functionz.core.errors import ConfigError

T = TypeVar("T")
P = ParamSpec("P")

_CLEANUP_SECONDS = 5
_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


def background_loop() -> asyncio.AbstractEventLoop:
    """The long-lived loop behind every blocking call, started at first use."""
    global _loop
    with _lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="functionz", daemon=True).start()
        return _loop


def block(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on the background loop and wait. Ctrl-C cancels it, and lets it clean up first."""
    loop = background_loop()
    if asyncio._get_running_loop() is loop:
        work.close()
        raise ConfigError(
            "A blocking functionz call was made from an async function that functionz is running.",
            hint="Use `await ctx.call(term, x)` there, or make the function a plain `def`.",
        )
    finished = threading.Event()

    async def watched() -> T:
        try:
            return await work
        finally:
            finished.set()

    future = asyncio.run_coroutine_threadsafe(watched(), loop)
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        finished.wait(_CLEANUP_SECONDS)
        raise


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The plain form of `name_async`, with its signature and docstring."""

    @functools.wraps(function)
    def waited(*args: P.args, **kwargs: P.kwargs) -> T:
        return block(function(*args, **kwargs))

    waited.__name__ = function.__name__.removesuffix("_async")
    waited.__qualname__ = function.__qualname__.removesuffix("_async")
    return waited


async def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking code off the loop.

    Unlike `asyncio.to_thread` there is no pool to queue behind, and a call that outlives its timeout does
    not keep the process from exiting.
    """
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    variables = contextvars.copy_context()

    def work() -> None:
        with contextlib.suppress(concurrent.futures.InvalidStateError):  # the caller stopped waiting
            try:
                future.set_result(variables.run(function, *args, **kwargs))
            except (StopIteration, SystemExit, KeyboardInterrupt) as error:  # these would stop the loop
                future.set_exception(RuntimeError(f"{error!r} was raised"))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


async def call_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function that may be async or may block."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    return await settle(await in_thread(function, *args, **kwargs))


async def settle(result: Any) -> Any:
    """The value of a hook that may be a plain or an async function, once called."""
    return await result if inspect.isawaitable(result) else result


async def together(*work: Coroutine[Any, Any, T]) -> list[T]:
    """Results in order. The first failure cancels the rest and is raised as itself."""
    if len(work) == 1:
        return [await work[0]]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(item) for item in work]
    except BaseExceptionGroup as failures:
        first = failures.exceptions[0]
    else:
        return [task.result() for task in tasks]
    raise first


def _forget_loop() -> None:
    global _loop, _lock
    _loop, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):  # a forked child has none of its parent's threads
    os.register_at_fork(after_in_child=_forget_loop)
