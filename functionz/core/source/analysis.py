"""What a function needs and how it is called, worked out from its code. The code is never run."""

from __future__ import annotations

import ast
import builtins
import sys
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import TypeVar

from functionz.core.errors import InputError, NotAdmitted
from functionz.core.grants import Grants
from functionz.core.packages import Requirements
from functionz.core.records import BodyKind, Definition, Import
from functionz.core.source import schema
from functionz.core.source.annotations import parameters_of
from functionz.core.source.declarations import declared_in, with_names
from functionz.core.source.misspellings import misspellings
from functionz.core.source.statements import OUR_PACKAGES
from functionz.core.source.syntax import (
    SCOPES,
    binds,
    dotted,
    entry,
    global_names,
    literal,
    normalise,
    parse,
    same_scope,
)

T = TypeVar("T")
ImportLike = str | Import | Mapping[str, str | None]

_PROVIDED = frozenset({"func", "datetime", *vars(builtins), "exit", "quit", "help"}) - {"_"}
_DATETIME_MODULE = {"datetime", "timedelta", "timezone", "date", "time", "UTC", "MINYEAR", "MAXYEAR"}
_TYPE_HOMES = {
    **{name: "typing" for name in typing.__all__ if name[0].isupper()},
    "date": "datetime",
    "timedelta": "datetime",
    "Decimal": "decimal",
    "Path": "pathlib",
}


@dataclass(frozen=True)
class Analysis:
    definition: Definition
    description: str
    """From the docstring, or ""."""


def analyse(
    name: str,
    code: str,
    *,
    dependencies: Iterable[str] = (),
    imports: Iterable[ImportLike] = (),
    secrets: Iterable[str] = (),
    needs: Iterable[str] = (),
    pure: bool = False,
    is_record: Callable[[str], bool] = lambda _: False,
    is_secret: Callable[[str], bool] = lambda _: False,
) -> Analysis:
    """The definition of the function `name` in the module `code`. Declarations add to what is inferred.

    A name that the code reads and never binds is a dependency if it is called or `is_record`, an import if
    it is used as a module that exists, and otherwise a secret, unless it looks like a misspelt variable and
    is no stored secret. A type such as `Literal` that an annotation uses without importing it gets its import
    line. Raises `NotAdmitted` or `TooLarge`.
    """
    code = normalise(code)
    tree = parse(code, name)
    function = entry(tree, name)
    calls, keys = names_of("dependencies", dependencies), names_of("key_dependencies", secrets)
    declared = {
        item.name: item for item in map(_as_import, several(imports)) if item.name not in OUR_PACKAGES
    }

    bound, read = global_names(code)
    taken = keys | {call.partition("@")[0] for call in calls} | {item.partition(".")[0] for item in declared}
    free = read - bound - taken - _PROVIDED
    if types := free & _TYPE_HOMES.keys() & _annotation_names(tree):
        code = _with_imports(code, tree, types)
        tree = parse(code, name)
    uses = _Uses(tree)
    modules = set(_imported(tree.body))
    if "datetime" in read - bound and not uses.attributes("datetime") & _DATETIME_MODULE:
        modules.discard("datetime")  # importing the module would hide the class that is provided
    elif "datetime" in read - bound:
        modules.add("datetime")
    for unknown in sorted(free - types):
        if found := uses.modules(unknown):
            modules |= found
        elif is_record(unknown) or (unknown in uses.called and not uses.star_import):
            calls.add(unknown)
        elif not uses.star_import and (not misspellings(tree, [unknown]) or is_secret(unknown)):
            keys.add(unknown)
    if "func" not in bound:
        calls |= uses.through_func - {name}
    keys |= uses.through_globals - bound - calls - modules - declared.keys()

    asked = Grants(frozenset(names_of("needs", needs)))
    definition = Definition(
        BodyKind.CODE,
        code,
        parameters_of(function, tree),
        tuple(sorted(calls - {name})),
        tuple(sorted(({module: Import(module) for module in modules} | declared).values())),
        tuple(sorted(keys)),
        tuple(asked.access),
        pure,
        Requirements(with_names(declared_in(code), asked.targets("package"))),
    )
    return Analysis(definition, schema.summary(ast.get_docstring(function) or ""))


def misspelt_in(definition: Definition) -> dict[str, str]:
    """The names that nothing defines and that look like one of its variables, each with that variable."""
    if definition.kind is not BodyKind.CODE:
        return {}
    known = {item.partition("@")[0] for item in definition.dependencies}
    known |= {item.name.partition(".")[0] for item in definition.imports}
    try:
        tree = parse(definition.body, "The code")
    except NotAdmitted:  # it was imported as it was, broken
        return {}
    unbound = set() if _Uses(tree).star_import else free_names(definition.body) - known - _PROVIDED
    return misspellings(tree, sorted(unbound))


def stub(name: str, code: str) -> str:
    """The `def` line and the first line of the docstring, for showing to a model."""
    function = entry(parse(normalise(code), name), name)
    keyword = "async def" if isinstance(function, ast.AsyncFunctionDef) else "def"
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    first = (ast.get_docstring(function) or "").partition("\n")[0]
    body = f'\n    """{first}"""' if first else " ..."
    return f"{keyword} {name}({ast.unparse(function.args)}){returns}:{body}"


def def_line(name: str, code: str) -> str:
    return stub(name, code).partition("\n")[0].removesuffix(" ...")


def free_names(code: str) -> set[str]:
    """The names that `code` reads and never binds."""
    bound, read = global_names(normalise(code))
    return read - bound


def written_types(name: str, code: str) -> tuple[dict[str, str], dict[str, str]]:
    """The annotation of each parameter, and of the result: by key for a dict literal, or else as `output`."""
    function = entry(parse(code, name), name)
    arguments = (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
    inputs = {item.arg: ast.unparse(item.annotation) if item.annotation else "Any" for item in arguments}
    results = [item for node in function.body for item in same_scope(node) if isinstance(item, ast.Return)]
    if results and isinstance(shown := results[0].value, ast.Dict):
        return inputs, {key: "Any" for key in map(literal, shown.keys) if isinstance(key, str)}
    return inputs, {"output": ast.unparse(function.returns) if function.returns else "Any"} if results else {}


class _Uses:
    """How a module uses names, in whatever scope."""

    def __init__(self, tree: ast.Module) -> None:
        self.called: set[str] = set()
        self.through_func: set[str] = set()
        self.through_globals: set[str] = set()
        self.star_import = False
        self._chains: dict[str, set[str]] = {}
        shadowed = _lines_with_a_local_func(tree)
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Name(name)):
                    self.called.add(name)
                case ast.Call(ast.Attribute(ast.Name("func"), "execute_function"), arguments, keywords):
                    named = [item.value for item in keywords if item.arg == "function_name"]
                    if isinstance(target := literal(next(iter(arguments + named), None)), str):
                        self.through_func.add(target)
                case ast.Call(ast.Attribute(ast.Name("func"), name)) if node.lineno not in shadowed:
                    self.through_func.add(name)
                case ast.Subscript(ast.Call(ast.Name("globals")), ast.Constant(str(name)), ast.Load()):
                    self.through_globals.add(name)
                case ast.Call(
                    ast.Attribute(ast.Call(ast.Name("globals")), "get"), [ast.Constant(str(name)), *_]
                ):
                    self.through_globals.add(name)
                case ast.Attribute():
                    root, _, rest = dotted(node).partition(".")
                    self._chains.setdefault(root, set()).add(rest)
                case ast.alias("*"):
                    self.star_import = True

    def attributes(self, name: str) -> set[str]:
        """What follows `name.`."""
        return {chain.partition(".")[0] for chain in self._chains.get(name, ())}

    def modules(self, name: str) -> set[str]:
        """What to import so that every `name.x.y` works. Empty when `name` is not used as a module."""
        if name not in self._chains or name in self.called or not _exists(name):
            return set()
        found = {_deepest_module(name, chain) for chain in self._chains[name]}
        return found - {name} or found


def _lines_with_a_local_func(tree: ast.Module) -> set[int]:
    """Where `func` is not the library but a variable, as it so often is in a decorator or a loop."""
    return {
        line
        for node in ast.walk(tree)
        if isinstance(node, SCOPES)
        and any(binds(item, "func") for part in ast.iter_child_nodes(node) for item in same_scope(part))
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }


def _exists(module: str) -> bool:
    if module in sys.stdlib_module_names:
        return True
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        return False
    return spec is not None and spec.origin is not None  # any folder passes for a namespace package


def _deepest_module(package: str, chain: str) -> str:
    """`urllib.parse` for `urllib.parse.quote`. `find_spec` on a dotted name would import the package."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return package
    for part in chain.split("."):
        folders = list(spec.submodule_search_locations or ()) if spec else []
        if not folders or (spec := PathFinder.find_spec(part, folders)) is None or spec.origin is None:
            break
        package += f".{part}"
    return package


def _imported(statements: Iterable[ast.AST]) -> Iterator[str]:
    """Modules that the code always imports. One under `if` or `try` may be missing without harm."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from {node.module} - {"__future__"}
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.With)):
            yield from _imported(node.body)


def _annotation_names(tree: ast.Module) -> set[str]:
    annotations = [
        getattr(node, "annotation", None) or getattr(node, "returns", None) for node in ast.walk(tree)
    ]
    return {node.id for item in annotations if item for node in ast.walk(item) if isinstance(node, ast.Name)}


def _with_imports(code: str, tree: ast.Module, types: set[str]) -> str:
    header = tree.body[:1] if ast.get_docstring(tree) is not None else []
    header += [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__"]
    after = (header[-1].end_lineno or 0) if header else 0
    added = [
        f"from {home} import {', '.join(sorted(name for name in types if _TYPE_HOMES[name] == home))}"
        for home in sorted({_TYPE_HOMES[name] for name in types})
    ]
    lines = code.split("\n")
    return "\n".join([*lines[:after], *added, "", *lines[after:]])


def several(given: Iterable[T] | None) -> list[T]:
    """One item where a list was meant is that item, not its letters."""
    if isinstance(given, (str, Mapping)) or not isinstance(given or (), Iterable):
        return [typing.cast(T, given)] if given else []
    return list(given or ())


def names_of(what: str, given: Iterable[str] | None) -> set[str]:
    """The names in a declaration, or an `InputError` about `what`."""
    items = several(given)
    for item in items:
        if not isinstance(item, str) or not item.strip():
            raise InputError(f"{what} takes names, not {item!r}.")
    return {item.strip() for item in items}


def _as_import(item: ImportLike) -> Import:
    if isinstance(item, Import):
        return item
    name, lib = (item.get("name"), item.get("lib")) if isinstance(item, Mapping) else (item, "")
    if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
        raise InputError(
            f"{item!r} is not an import.",
            hint='Write a module\'s name, or {"name": "bs4", "lib": "beautifulsoup4"}.',
        )
    return Import(name, str(lib) if lib and lib != name else "")
