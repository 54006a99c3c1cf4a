"""What code does with its arguments, and with the results of the functions that it calls."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Sequence

from functionz.core.source.syntax import FunctionNode, dotted, entry, last_name
from functionz.core.source.trails import (
    AS_VALUE,
    DIVIDED,
    EACH,
    INSIDE,
    ITEM,
    NOTHING,
    Path,
    Paths,
    Use,
    out_of,
    stepped,
    written,
)

_SAME_ITEMS = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "filter", "deque"}
_ONE_ITEM = {"min", "max", "sum", "next", "choice", "mean", "median"}
_SAME_VALUE = {"abs", "round", "copy", "deepcopy", "min", "max", "sum"}
_LOOKS = {"repr", "print", "isinstance", "getattr", "hasattr", "copy", "deepcopy"}
_PARSERS = {"fromisoformat", "strptime", "loads"}
_PROTOCOLS = {"len": "__len__", "dict": "keys", "float": "__float__", "int": "__int__"}
_MOST_STEPS = 50_000


def uses_in(tree: ast.Module, name: str) -> list[Use]:
    """Followed from the function `name` through variables, loops and the module's own helpers."""
    function, reader = entry(tree, name), _Follower()
    reader.block(tree.body)
    spec = function.args
    given = [*spec.posonlyargs, *spec.args, *spec.kwonlyargs]
    reader.names |= {item.arg: frozenset({(item.arg,)}) for item in given}
    reader.names |= {item.arg: frozenset({(item.arg, INSIDE)}) for item in [spec.vararg] if item}
    reader.names |= {item.arg: frozenset({(item.arg, AS_VALUE)}) for item in [spec.kwarg] if item}
    reader.block(function.body)
    return list(reader.uses)


class _Follower:
    def __init__(self) -> None:
        self.uses: set[Use] = set()
        self.names: dict[str, Paths] = {}
        self._functions: dict[str, FunctionNode] = {}
        self._classes: set[str] = set()
        self._methods: set[str] = set()
        self._imported: set[str] = set()
        self._open: list[ast.AST] = []
        self._returned = NOTHING
        self._left = _MOST_STEPS

    def note(self, paths: Paths, what: str, detail: str | Path = "") -> None:
        self.uses |= {(path, what, detail) for path in paths if not path[0].startswith("=")}

    def block(self, statements: Iterable[ast.AST]) -> None:
        for node in statements:
            self.read(node)

    def branch(self, statements: Iterable[ast.AST]) -> None:
        """It may not run, so afterwards a name may still be what it was."""
        before = dict(self.names)
        self.block(statements)
        self.names |= {name: paths | self.names[name] for name, paths in before.items()}

    def read(self, node: ast.AST | None) -> Paths:
        """Note what `node` does, and give what it may be."""
        self._left -= 1
        if node is None or self._left < 0:
            return NOTHING
        return self._expression(node) if isinstance(node, ast.expr) else self._statement(node) or NOTHING

    def _statement(self, node: ast.AST) -> Paths | None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._functions[node.name] = node
            case ast.ClassDef(name):
                self._classes.add(name)
                self._methods |= {item.name for item in node.body if isinstance(item, FunctionNode)}
                self.names[name] = stepped(written("object"), INSIDE)  # an enum's members
            case ast.alias(name, asname):
                self._imported.add(asname or name)
            case ast.Assign(targets, value):
                paths = self.read(value)
                for target in targets:
                    self._bind(target, paths)
            case ast.AnnAssign(target, _, value):
                self._bind(target, self.read(value))
            case ast.AugAssign(target, op, value):
                self._bind(target, self.read(ast.BinOp(target, op, value)))
            case ast.For(target, source, body, rest):
                self._bind(target, self._each(self.read(source)))
                self.branch([*body, *rest])
            case ast.comprehension(target, source, tests):
                self._bind(target, self._each(self.read(source)))
                self.block(map(_tested, tests))
            case ast.If(test, body, rest) | ast.While(test, body, rest):
                self.branch([_tested(test), *body])
                self.branch(rest)
            case ast.Assert(test):
                self.read(_tested(test))
            case ast.Match(subject, cases):
                for part in (part for case in cases for part in ast.walk(case.pattern)):
                    if isinstance(part, ast.MatchValue):
                        self.read(ast.Compare(subject, [ast.Eq()], [part.value]))
                    elif isinstance(part, ast.MatchMapping):
                        self.note(self.read(subject), "has", "keys")
                self.branch(cases)
            case ast.Return(value):
                self._returned |= self.read(value)
            case _:
                self.block(ast.iter_child_nodes(node))
        return None

    def _expression(self, node: ast.expr) -> Paths:
        match node:
            case ast.Name(name):
                return self.names.get(name, NOTHING)
            case ast.Constant(value):
                return written(type(value).__name__)
            case ast.Attribute(ast.Name(name)) if name in self._classes:
                return written("object")
            case ast.Attribute(owner, name):
                self.note(self.read(owner), "has", name)
                return written("str") if name in ("value", "name") else NOTHING
            case ast.Subscript(ast.Name(name), index) if name in self._classes:  # an enum's member by name
                self.note(self.read(index), "is", "str")
                return written("object")
            case ast.Subscript(owner, index):
                return self._item(self.read(owner), index)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, op, right):
                this, that = self.read(left), self.read(right)
                if isinstance(op, ast.Add) and written("list") <= this | that:
                    self.note(this | that, "joins")
                result = self._meet("sums", this, that)
                return stepped(this, DIVIDED) | that if isinstance(op, ast.Div) else result
            case ast.Compare(left, operators, others):
                for one, operator, other in zip([left, *others], operators, others, strict=False):
                    this, that = self.read(one), self.read(other)
                    self._meet(
                        "meets", this, self._each(that) if isinstance(operator, ast.In | ast.NotIn) else that
                    )
                return NOTHING
            case ast.UnaryOp(ast.Not(), value):
                self.note(self.read(value), "truth")
                return NOTHING
            case ast.UnaryOp(_, value) | ast.Await(value):
                return self.read(value)
            case ast.BoolOp(_, options):
                self.block(map(_tested, options[:-1]))
                return self._any(options)
            case ast.IfExp(test, one, other):
                return self._any([_tested(test), one, other])
            case ast.NamedExpr(target, value):
                self._bind(target, paths := self.read(value))
                return paths
            case ast.Starred(value):
                return self._each(self.read(value))
            case ast.FormattedValue(value, conversion) if conversion != ord("r"):
                self.note(self.read(value), "text")
                return NOTHING
            case ast.List(items) | ast.Set(items) | ast.Tuple(items):
                return stepped(self._any(items), INSIDE) | written(type(node).__name__.lower())
            case ast.Dict(keys, items):
                spread = [item for key, item in zip(keys, items, strict=True) if key is None]
                self.note(self._any(spread), "has", "keys")
                return stepped(self._any(keys), INSIDE) | stepped(self._any(items), AS_VALUE)
            case ast.ListComp(item, loops) | ast.SetComp(item, loops) | ast.GeneratorExp(item, loops):
                return stepped(self._inside({}, [*loops, item]), INSIDE)
            case ast.DictComp(key, item, loops):
                return stepped(self._inside({}, [*loops, key, item]), AS_VALUE)
        self.block(ast.iter_child_nodes(node))
        return NOTHING

    def _any(self, nodes: Iterable[ast.AST | None]) -> Paths:
        return NOTHING.union(*map(self.read, nodes))

    def _meet(self, how: str, these: Paths, those: Paths) -> Paths:
        for ours, theirs in ((these, those), (those, these)):
            for other in theirs or written("unknown"):
                self.note(ours, how, other)
        return these | those

    def _each(self, paths: Paths, *made: str) -> Paths:
        self.note(paths, "has", "__iter__")
        return out_of(paths - written("list") - written("set") - written("tuple"), EACH, *made)

    def _item(self, paths: Paths, index: ast.expr) -> Paths:
        keys = self.read(index)
        self.note(paths, "subscript", next((kind for kind in ("str", "int") if keys == written(kind)), ""))
        if isinstance(index, ast.Slice):
            return paths
        for key in out_of(paths, EACH) or written("unknown"):
            self.note(keys, "meets", key)
        step = f"[{index.value!s}" if isinstance(index, ast.Constant) else ITEM
        return out_of(paths, step, AS_VALUE)

    def _bind(self, target: ast.expr, paths: Paths) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = paths
            case ast.Tuple(parts) | ast.List(parts):
                for place, part in enumerate(parts):
                    self._bind(part, self._each(paths, f"{INSIDE}{place}"))
            case ast.Subscript(owner):
                self.note(self.read(owner), "has", "__setitem__")
                self.read(target)

    def _inside(self, names: dict[str, Paths], nodes: Sequence[ast.AST]) -> Paths:
        """Read a scope of its own, and give what it returns, or else its last expression."""
        outer, returned = self.names, self._returned
        self.names, self._returned = outer | names, NOTHING
        self.block(nodes[:-1])
        result = self.read(nodes[-1]) | self._returned
        self.names, self._returned = outer, returned
        return result

    def _apply(self, callee: ast.expr, args: Sequence[Paths], named: dict[str, Paths]) -> Paths | None:
        """What a function of this module gives for these arguments. `None` for any other."""
        function = callee if isinstance(callee, ast.Lambda) else self._functions.get(dotted(callee))
        if function is None or function in self._open:
            return None if function is None else NOTHING
        spec = function.args
        names = [item.arg for item in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs)]
        given = dict.fromkeys(names, NOTHING) | dict(zip(names, args, strict=False)) | named
        self._open.append(function)
        result = self._inside(given, function.body if isinstance(function.body, list) else [function.body])
        self._open.pop()
        return result

    def _call(self, node: ast.Call) -> Paths:
        name, args = last_name(node), list(map(self.read, node.args))
        named = {item.arg or "**": self.read(item.value) for item in node.keywords}
        self.note(named.get("**", NOTHING), "has", "keys")
        if (result := self._apply(node.func, args, named)) is not None:
            return result
        first, given = args[0] if args else NOTHING, NOTHING.union(*args, *named.values())
        if name in _PARSERS:
            self.note(first, "is", "str")
        home = dotted(node.func).partition(".")[0]
        if isinstance(node.func, ast.Attribute) and home not in {*self._imported, "func"}:
            return self._method(self.read(node.func.value), node, given)
        items = out_of(given, EACH)
        if name in ("sorted", "min", "max") and "key" not in named:
            self.note(given | items, "order")
        if name not in {*self._classes, *_LOOKS}:
            self.note(given, "text")
        for part in (*node.args, *(item.value for item in node.keywords)):  # as `map` and `key=` do
            self._apply(part, [items], {})
            if last_name(part) == "itemgetter":
                self.note(items, "subscript", "str")
        if name == "isinstance":
            for kind in (part.id for part in ast.walk(node) if isinstance(part, ast.Name)):
                self.note(first, "is", kind)
        elif name in ("enumerate", "zip"):
            places = enumerate(args, name == "enumerate")
            pairs = (stepped(self._each(paths), f"{INSIDE}{place}") for place, paths in places)
            return stepped(NOTHING.union(*pairs), INSIDE)
        elif name in _SAME_ITEMS:
            return stepped(self._each(args[-1] if args else NOTHING), INSIDE)
        elif name in _ONE_ITEM and (len(args) == 1 or name == "sum"):
            return self._meet("sums", self._each(first), args[1]) if args[1:] else self._each(first)
        elif name in _SAME_VALUE:
            return first
        elif name in _PROTOCOLS:
            self.note(first, "has", _PROTOCOLS[name])
            name = name.replace("len", "int")
        elif name in ("dump", "dumps"):
            self.note(frozenset(tuple(step for step in path if step[0] != INSIDE) for path in given), "json")
        elif name == "type":
            self.note(first, "type")
        elif home in ("pd", "pandas"):
            self.note(given | items, "pandas")
        elif home == "func" or not (home in {*self._imported, *self.names} or hasattr(builtins, home)):
            self.note(given | items, "handed")
            return frozenset({(f"{name}()",)})
        is_object = name in self._classes or name == "Decimal"
        return written("object" if is_object else "float" if home == "math" else name)

    def _method(self, owner: Paths, node: ast.Call, given: Paths) -> Paths:
        name = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        self.note(owner, "calls", name)
        if name in ("get", "pop", "setdefault") and node.args:
            return self._item(owner, node.args[0])
        keys, values = out_of(owner, EACH), out_of(owner, ITEM, AS_VALUE)
        if name in ("count", "index", "remove"):
            self._meet("meets", keys, given)
        elif name not in {*self._methods, "append", "add", "insert", "extend"}:
            self.note(given | out_of(given, EACH), "text")
        for item in node.keywords:
            self._apply(item.value, [keys], {})
        parts = {
            "keys": keys,
            "values": values,
            "items": stepped(keys, f"{INSIDE}0") | stepped(values, f"{INSIDE}1"),
        }
        return owner if name == "copy" else stepped(parts.get(name, ()), INSIDE)


def _tested(node: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), node)
