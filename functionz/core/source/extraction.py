"""Cutting a function out of its module, with just the helpers, constants and imports that it needs."""

from __future__ import annotations

import ast
import builtins
import inspect
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

from functionz.core.errors import InputError, NotAdmitted
from functionz.core.source.modules import Module, Scope, cell_statements, is_main, live_module, locate
from functionz.core.source.statements import (
    OUR_PACKAGES,
    Statement,
    registration,
    statement,
)
from functionz.core.source.syntax import (
    FunctionNode,
    binds,
    dotted,
    entry,
    last_name,
    literal,
    normalise,
    same_scope,
)

_OPTIONS = ("metadata", "imports", "dependencies", "triggers", "key_dependencies")
_UNKNOWN = object()


@dataclass(frozen=True)
class Extracted:
    """A function as a module of its own."""

    name: str
    code: str
    dependencies: tuple[str, ...] = ()
    """The functions that it uses and that are records of their own."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of its `register_function` decorator, by name."""
    line: int = 0


def split_module(text: str, where: str = "The file") -> list[Extracted]:
    """The functions of a file, which is not run: those with `register_function`, or else all public ones."""
    module = Module(normalise(text), where)
    functions = {node.name: node for node in module.tree.body if isinstance(node, FunctionNode)}
    chosen = {name: node for name, node in functions.items() if registration(node)} or {
        name: node for name, node in functions.items() if not name.startswith("_")
    }
    found = []
    for name, node in chosen.items():
        options = _options(node, module, where)
        gathered = _Gathering(chosen, options.get("key_dependencies") or ())
        gathered.add(module, node, node.name)
        found.append(Extracted(name, gathered.code(), gathered.dependencies(), options, node.lineno))
    return found


def unwrapped(name: str, code: str) -> str:
    """`code` as a record, should it be written like a pack: with our decorator or our imports."""
    if not re.search(r"register_function|functionz|babyagi", normalise(code)):
        return code
    module = Module(normalise(code), name)
    function = entry(module.tree, name)
    if not (registration(function) or module.mentions.keys() & {*module.libraries}):
        return code
    gathered = _Gathering(set(), ())
    gathered.add(module, function, name)
    return gathered.code()


def library_calls(text: str) -> list[tuple[int, str]]:
    """The line and name of each call that a file makes on the library as it loads, such as `func.add_key`."""
    module = live_module(normalise(text))
    return sorted(
        (item.lineno, dotted(item.func))
        for node in module.tree.body
        if not is_main(node)
        for item in same_scope(node)
        if isinstance(item, ast.Call)
        and dotted(item.func).rpartition(".")[0] in {"func", *module.libraries}
        and last_name(item) not in ("Functionz", "get_func_instance")
    )


def extract(function: Callable[..., Any], secrets: Collection[str] = ()) -> Extracted:
    """A live function as a module. Variables named in `secrets` are left out, with their values.

    Raises `InputError` for a lambda, a method, a closure over live state, or a function with no source.
    """
    inner = inspect.unwrap(function)
    if not isinstance(inner, FunctionType) or inner.__name__ == "<lambda>":
        raise InputError(
            f"{getattr(inner, '__name__', 'This')} cannot be stored: it is not a plain function.",
            hint="Write it with `def`, outside any class.",
        )
    module, node = locate(inner)
    gathered = _Gathering(set(), secrets, inner)
    gathered.add(module, node, node.name)
    return Extracted(node.name, gathered.code(), gathered.dependencies(), line=node.lineno)


class _Gathering:
    """The statements that one function needs. Its source decides, and live values fill in the rest."""

    def __init__(
        self, records: Collection[str], secrets: Collection[str], live: FunctionType | None = None
    ) -> None:
        self._records, self._live = records, live
        self._seen = {"func", *([secrets] if isinstance(secrets, str) else secrets)}
        self._called: set[str] = set()
        self._future: list[Statement] = []
        self._earlier: list[Statement] = []
        self._own: dict[Statement, None] = {}
        self._enclosed: set[str] = set()

    def add(self, module: Module, node: ast.stmt, name: str) -> None:
        """Take `node`, which defines `name`, and all that it needs."""
        self._name = name
        self._seen.add(name)
        self._block, self._future = module.block, module.future
        scopes = module.scopes(node)
        for line in getattr(node, "body", ()):
            if isinstance(line, ast.Nonlocal):
                raise self._closure(line.names[0])
        waiting = list(module.statements(node))
        while waiting:
            item = waiting.pop()
            self._own[item] = None
            for taken in sorted(item.takes - self._seen):
                self._seen.add(taken)
                waiting += self._find(taken, module, scopes)
        for item in self._own:
            if shared := item.changes & self._enclosed:
                raise self._closure(min(shared))

    def dependencies(self) -> tuple[str, ...]:
        return tuple(sorted(self._called))

    def code(self) -> str:
        ordered = [*self._future, *self._earlier, *sorted(self._own, key=lambda item: (item.line, item.text))]
        code, previous = "", ""
        for text in dict.fromkeys(item.text for item in ordered):
            kinds = {_kind(previous), _kind(text)}
            code += ("" if not code else "\n\n" if "def" in kinds else "\n" * (len(kinds) - 1)) + text + "\n"
            previous = text
        return f"{self._block}\n{code}" if self._block else code

    def _find(self, name: str, module: Module, scopes: list[Scope]) -> list[Statement]:
        value = self._live.__globals__.get(name, _UNKNOWN) if self._live else _UNKNOWN
        if name in module.libraries:
            return []
        for owner, body in scopes:
            nodes = module.mentioning(name, body)
            if name in self._records or any(registration(node) for node in nodes):
                self._called.add(name)
                return []
            if owner is not module.tree:
                if found := self._enclosing(name, module, owner, nodes):
                    return found
            elif is_registered(value) and getattr(value, "__name__", "") == name:
                self._called.add(name)
                return []
            elif found := [item for node in nodes for item in module.statements(node) if name in item.gives]:
                return self._setting_up(name, found)
        if value is not _UNKNOWN:
            self._from_value(name, value)
        elif not hasattr(builtins, name):
            return [item for node in module.mentions.get("*", ()) for item in module.statements(node)]
        return []

    def _setting_up(self, name: str, found: list[Statement]) -> list[Statement]:
        """Of the statements that bind or change `name`, those that set it up rather than use the script."""
        if any(_kind(item.text) == "import" for item in found):  # `os.remove(path)` does not change `os`
            found = [item for item in found if name not in item.changes]
        return [item for item in found if not item.takes & {self._name, "func"}] or found

    def _enclosing(self, name: str, module: Module, owner: Any, nodes: list[ast.stmt]) -> list[Statement]:
        """What a function around ours defines: anything but a variable that is set as it runs."""
        stores = [
            item for node in (owner.args, *owner.body) for item in same_scope(node) if binds(item, name)
        ]
        simple = (FunctionNode, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)
        found = [
            item
            for node in nodes
            if isinstance(node, simple)
            for item in module.statements(node)
            if name in item.gives
        ]
        if stores:
            if len(stores) > 1 or len(found) != 1:
                raise self._closure(name)
            self._enclosed.add(name)
        return found

    def _from_value(self, name: str, value: Any) -> None:
        """For a name that the function's own file does not define: one from another cell of a notebook."""
        assert self._live is not None
        home, own_name = getattr(value, "__module__", None) or "", getattr(value, "__name__", "")
        if isinstance(value, ModuleType):
            text = f"import {own_name}" + ("" if own_name == name else f" as {name}")
        elif home.partition(".")[0] in OUR_PACKAGES:
            return
        elif home != self._live.__module__ and getattr(sys.modules.get(home), own_name, None) is value:
            text = f"from {home} import {own_name}" + ("" if own_name == name else f" as {name}")
        elif callable(value) and own_name == name:
            self._add_earlier(name, [locate(inspect.unwrap(value))])
            return
        elif isinstance(value, str) or not (text := _constant(name, value)):
            # Text may be a key from the environment, which must not be copied into the code.
            if not (places := cell_statements(name)):
                raise self._closure(name)
            self._add_earlier(name, places)
            return
        self._earlier.insert(0, statement(text))

    def _add_earlier(self, name: str, places: Sequence[tuple[Module, ast.stmt]]) -> None:
        for module, node in places:
            inner = _Gathering(self._records, (), self._live)
            inner._seen, inner._called = self._seen, self._called
            inner.add(module, node, name)
            self._earlier += [*inner._earlier, *sorted(inner._own, key=lambda item: (item.line, item.text))]

    def _closure(self, name: str) -> InputError:
        return InputError(
            f"{self._name} cannot be stored: it uses `{name}`, which exists only in the running program.",
            hint="Pass it as an argument, or make it a constant at the top of the module.",
            variable=name,
        )


def _constant(name: str, value: Any) -> str:
    """An assignment that gives this value, or "" when no literal does."""
    text = repr(value)
    if isinstance(value, set) and value:  # the order of a set changes from one process to the next
        text = "{" + ", ".join(sorted(map(repr, value))) + "}"
    try:
        same = bool(ast.literal_eval(text) == value)
    except (SyntaxError, ValueError, TypeError):
        same = False
    return f"{name} = {text}" if same else ""


def _options(node: FunctionNode, module: Module, where: str) -> dict[str, Any]:
    decorator = registration(node)
    if not isinstance(decorator, ast.Call):
        return {}
    given = [
        *zip(_OPTIONS, decorator.args, strict=False),
        *((item.arg, item.value) for item in decorator.keywords),
    ]
    constants = {
        item.targets[0].id: item.value
        for item in module.tree.body
        if isinstance(item, ast.Assign) and isinstance(item.targets[0], ast.Name)
    }
    options = {}
    for option, expression in given:
        value = literal(constants.get(getattr(expression, "id", ""), expression), _UNKNOWN)
        if option is None or value is _UNKNOWN:
            raise NotAdmitted(
                f"{where}, line {expression.lineno}: the {option or 'arguments'} of {node.name} "
                "cannot be read without running the file.",
                hint=f"Write the arguments of {last_name(decorator)} as plain literals.",
                line=expression.lineno,
            )
        options[option] = value
    return options


def is_registered(value: Any) -> bool:
    """Whether this is what `register_function` returns."""
    maker = getattr(value, "__globals__", {}).get("__name__") or type(value).__module__
    return hasattr(value, "__wrapped__") and maker.startswith(("functionz.library", "functionz.registry"))


def _kind(text: str) -> str:
    word = text.partition(" ")[0]
    if word in ("def", "async", "class") or word.startswith("@"):
        return "def"
    return "import" if word in ("import", "from") else "other"
