"""What restricted code runs with: fewer built-ins, and checks on its imports and attribute reads."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from functionz.sandbox.inside.report import KnownFailure

GUARD = "__guarded_attribute__"

_FRAME_PARTS = frozenset([
    "ag_code", "ag_frame", "co_code", "cr_code", "cr_frame", "f_back", "f_builtins", "f_code", "f_globals",
    "f_locals", "f_trace", "gi_code", "gi_frame", "tb_frame",
])  # fmt: skip
_PLAIN_SPECIALS = frozenset(f"__{name}__" for name in [
    "add", "aenter", "aexit", "all", "bool", "call", "cause", "class", "contains", "context", "delitem",
    "doc", "enter", "eq", "exit", "ge", "getitem", "gt", "hash", "init", "init_subclass", "iter", "le",
    "len", "lt", "members", "module", "mul", "name", "ne", "new", "next", "post_init", "qualname", "repr",
    "setitem", "slots", "str", "sub", "version",
])  # fmt: skip
_INTERPRETER_MODULES = frozenset([
    "bdb", "builtins", "cffi", "code", "codeop", "ctypes", "gc", "imp", "importlib", "inspect", "marshal",
    "mmap", "nt", "pdb", "pickle", "pkgutil", "posix", "pydoc", "runpy", "shelve", "timeit", "zipimport",
])  # fmt: skip
_OF_SYS = frozenset([
    "argv", "byteorder", "executable", "exit", "float_info", "getrecursionlimit", "getsizeof", "intern",
    "maxsize", "maxunicode", "platform", "set_int_max_str_digits", "setrecursionlimit", "stderr", "stdin",
    "stdout", "version", "version_info",
])  # fmt: skip
_INTERPRETER_BUILTINS = ("breakpoint", "compile", "eval", "exec")


def is_internal(name: str) -> bool:
    """Whether a variable or an attribute of this name leads to frames, code or a module's globals."""
    special = name.startswith("__") and name.endswith("__")
    return name in _FRAME_PARTS or (special and name not in _PLAIN_SPECIALS)


def namespace() -> dict[str, Any]:
    """The globals that a restricted module starts with."""
    offered = {name: value for name, value in vars(builtins).items() if not name.startswith("_")}
    offered |= {name: _refuser(name) for name in _INTERPRETER_BUILTINS}
    offered |= {"getattr": _getattr, "setattr": _setattr, "vars": _vars, GUARD: _attribute}
    offered |= {"__import__": guarded_import, "__build_class__": builtins.__build_class__}
    return {"__builtins__": offered}


def guarded_import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> Any:
    # C code imports through its caller's built-ins too, as strptime does. It alone passes a list.
    if not isinstance(fromlist, list):
        _check_module(name)
    module = __import__(name, None, None, fromlist, level)
    for item in fromlist or ():
        if item == "*" and module is sys:
            raise _refused("* may not be imported from sys")
        if hasattr(module, item):
            _attribute(module, item)
    return module


def _refused(detail: str) -> KnownFailure:
    return KnownFailure("restricted", detail)


def _check_module(name: str) -> None:
    top = name.partition(".")[0]
    private = top.startswith("_") and top != "__future__"
    if private or top in _INTERPRETER_MODULES or name.startswith("functionz.sandbox"):
        raise _refused(f"the module {name} may not be used")


def _attribute(owner: Any, name: str) -> Any:
    value = getattr(owner, name)
    if isinstance(owner, ModuleType):
        private = name.startswith("_") and not name.endswith("__")
        if private or (owner is sys and name not in _OF_SYS):
            raise _refused(f"{owner.__name__}.{name} may not be used")
    if isinstance(value, ModuleType):
        _check_module(value.__name__)
    return value


def _check_name(name: str) -> None:
    if isinstance(name, str) and is_internal(str.__str__(name)):
        raise _refused(f"{name} is internal to Python")


def _getattr(owner: Any, name: str, /, *default: Any) -> Any:
    _check_name(name)
    return default[0] if default and not hasattr(owner, name) else _attribute(owner, name)


def _setattr(owner: Any, name: str, value: Any, /) -> None:
    _check_name(name)
    setattr(owner, name, value)


def _vars(owner: Any, /) -> dict[str, Any]:
    if isinstance(owner, (ModuleType, type)):
        raise _refused("vars() may not be used on a module or a class")
    return vars(owner)  # type: ignore[no-any-return]


def _refuser(name: str) -> Callable[..., Any]:
    def refuse(*args: Any, **kwargs: Any) -> Any:
        raise _refused(f"{name}() may not be used")

    return refuse
