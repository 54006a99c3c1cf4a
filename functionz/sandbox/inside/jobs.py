"""Running one program in this process, and its calls to other functions."""

from __future__ import annotations

import builtins
import marshal
import os
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from types import AsyncGeneratorType, CoroutineType, ModuleType
from typing import Any

from functionz.core import errors, limits, values
from functionz.sandbox.inside import report, sockets, watch
from functionz.sandbox.inside.link import Link

_reserve = [bytes(4 * 2**20)]  # given back to make room for reporting a failure; untouched, it costs nothing


def run(link: Link, number: int, order: dict[str, Any], *, nested: bool = False) -> None:
    """Run the job, and tell the host how it went. A nested job's files stay here, for its caller to use."""
    job = _Running(link, number, order)
    try:
        try:
            result = job.result()
        finally:
            if job.is_copy():
                os._exit(0)
            if not nested and watch.databases:
                from functionz.sandbox.inside.databases import settle

                settle(list(watch.databases))
        text = _encoded(result)
        if not nested and "functionz.files.outputs" in sys.modules:
            text = _with_outputs(link, text)
        link.send("returned", str(number), text)
    except BaseException as error:
        report_failure(link, number, error)


def report_failure(link: Link, number: int, error: BaseException) -> None:
    if isinstance(error, MemoryError):
        _reserve.clear()
    link.send("failed", str(number), *map(values.dumps, report.describe(error)))


def _encoded(result: Any) -> str:
    try:
        return values.dumps(result)
    except errors.InputError as error:
        cause = "large result" if isinstance(error, errors.TooLarge) else "result"
        raise report.KnownFailure(cause, error.explain()) from None


def _with_outputs(link: Link, result: str) -> str:
    from functionz.sandbox.inside.sending import send_outputs

    try:
        return send_outputs(link, result)
    except errors.TooLarge as error:
        raise report.KnownFailure("large result", error.explain()) from None


class _Running:
    def __init__(self, link: Link, number: int, order: dict[str, Any]) -> None:
        self._link = link
        self._number = number
        self._order = order
        self._process = os.getpid()
        self._callers_loop = _running_loop()

    def is_copy(self) -> bool:
        """Whether the code has forked, and this is the new process."""
        return os.getpid() != self._process

    def result(self) -> Any:
        order = self._order
        args, kwargs = values.loads(order.pop("arguments"))
        is_observed = order.get("files") is not None
        if not (is_observed or order["readers"] or "functionz" in order["source"]):  # it need not import them
            return self._result(args, kwargs)
        from functionz.sandbox.inside.audience import listening

        with listening(order["source"], [*args, *kwargs.values()], self.tell, order.get("around", "")):
            if not is_observed:
                return self._result(args, kwargs)
            from functionz.sandbox.inside.witnessing import witnessed

            named = dict(zip(order["parameters"], args, strict=False)) | kwargs
            return witnessed(lambda: self._result(args, kwargs), order, named, self.tell)

    def tell(self, kind: str, *fields: object) -> None:
        """Send the host a frame that needs no reply."""
        if not self.is_copy():
            self._link.send(kind, str(self._number), *map(values.dumps, fields))

    def _result(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        name = self._order["name"]
        entry = self._load().get(name)
        if not callable(entry):
            raise NameError(f"its code defines no function named {name}")
        if (uses := self._order.get("uses")) is not None:
            from functionz.sandbox.inside.rebuilding import rebuild_arguments

            args, kwargs = rebuild_arguments(entry, args, kwargs, uses)
        try:
            result = entry(*args, **kwargs)
        except TypeError:
            _check_arguments(entry, args, kwargs)
            raise
        if isinstance(result, (CoroutineType, AsyncGeneratorType)):
            result = _finish(result)
        return list(result) if isinstance(result, Iterator) else result

    def _load(self) -> dict[str, Any]:
        order = self._order
        report.sources[f"<function {order['name']}>"] = order["source"]
        # Dataclasses and typing look a class's module up by name.
        module = ModuleType(f"function_{self._number}")
        sys.modules[module.__name__] = module
        names = vars(module)
        load: Callable[[str], Any] = __import__
        if order["restricted"]:
            from functionz.sandbox.inside import guards

            names.update(guards.namespace())
            load = guards.guarded_import
        if "async" in order["source"]:
            sockets.relay_asyncio()
        if order["modules"]:
            from functionz.sandbox.inside.modules import GrantedModules

            sys.meta_path.append(GrantedModules(order["modules"]))
        names.update(datetime=datetime, func=_Library(self.call))
        for name in order["imports"]:
            names[name.partition(".")[0]] = load(name)
        for reference in order["dependencies"]:
            bare = reference.partition("@")[0].rpartition(".")[2]
            names[bare] = _stand_in(self.call, reference, bare)
        names.update({name: _stand_in(_read, name, name) for name in order["readers"]})
        names.update(order["secrets"])
        exec(marshal.loads(order["code"]), names)
        return names

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Have the host call `name`. It may answer by asking this thread to run that function."""
        if self.is_copy():  # the two would read each other's replies
            raise RuntimeError(f"{name} cannot be called from a forked process")
        ticket = next(self._link.tickets)
        fields = [values.dumps(name), values.dumps(list(args)), values.dumps(kwargs)]
        limits.check("The call", sum(map(len, fields)), limits.VALUE_BYTES, "bytes")
        self._link.send("called", str(self._number), str(ticket), *fields)
        kind, first, second = self._link.reply_to(ticket)
        while kind == "run":
            run(self._link, first, second, nested=True)
            kind, first, second = self._link.reply_to(ticket)

        def outcome() -> Any:
            if kind == "raised":
                raise _rebuilt(ticket, *first)
            if kind == "table":
                from functionz.sandbox.inside.rebuilding import rebuild_result

                return rebuild_result(values.loads(first[0]), *first[1:])
            return values.loads(first)

        async def awaited() -> Any:
            return outcome()

        # Async code awaits an `async def`, as it would anywhere. Plain code just gets the value.
        return awaited() if second and _running_loop() not in (None, self._callers_loop) else outcome()


_Call = Callable[[str, tuple[Any, ...], dict[str, Any]], Any]


def _stand_in(call: _Call, reference: str, name: str) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        return call(reference, args, kwargs)

    function.__name__ = function.__qualname__ = name
    return function


def _read(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call a reader. Each is looked up only now, since some load large packages."""
    from functionz import files as tables

    return getattr(tables, name)(*args, **kwargs)


class _Library:
    """`func`: each attribute is the library's function of that name."""

    def __init__(self, call: _Call) -> None:
        self.__call = call

    def execute_function(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(name, str):
            raise TypeError(f"a function's name is text, not {type(name).__name__}")
        return self.__call(name, args, kwargs)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)
        return _stand_in(self.__call, name, name)


def _rebuilt(ticket: int, name: str, base: str, text: str) -> BaseException:
    """A nested call's error, catchable under its built-in class or under ours."""
    parent = getattr(errors, base, None) or getattr(builtins, base, None)
    if not (isinstance(parent, type) and issubclass(parent, Exception)) or parent is ExceptionGroup:
        parent = Exception
    members = {"__str__": lambda _: text, "__init__": BaseException.__init__, "__module__": "builtins"}
    error: BaseException = type(name if name.isidentifier() else parent.__name__, (parent,), members)(text)
    vars(error).update(_ticket=ticket, message=text, hint="", context={})
    return error


def _check_arguments(entry: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> None:
    import inspect

    try:
        signature = inspect.signature(entry)
    except (TypeError, ValueError):
        return
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise report.KnownFailure("arguments", f"{error}. It takes {signature}") from None


def _running_loop() -> object:
    return sys.modules["asyncio.events"]._get_running_loop() if "asyncio.events" in sys.modules else None


def _finish(work: Any) -> Any:
    import asyncio

    async def gather() -> Any:
        return [item async for item in work] if isinstance(work, AsyncGeneratorType) else await work

    if _running_loop() is None:
        return asyncio.run(gather())
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:  # this thread's loop is blocked in the call that led here
        return thread.submit(asyncio.run, gather()).result()
