"""What a piece of code looks for in its data, read without running it."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from functionz.files.usage import names_in_sql

_WHOLE, _PART = {"isin", "eq", "ne"}, {"contains", "startswith", "endswith", "count"}
_RECASING = {"lower", "upper", "casefold", "title", "capitalize"}
_KEEPING = {*_RECASING, "strip", "get", "astype", "fillna"}
_SEARCHING = {"compile", "search", "match", "fullmatch", "findall", "finditer"}
_IN_SQL = re.compile(
    r"""(?P<subject>(?:\w++\()*+(?:"[^"]++"|`[^`]++`|\w++)\)*+)\s*+"""
    r"""(?P<test>==?|<>|!=|(?:\bnot\s++)?\b(?:i?like|in)\b)\s*+(?:\w*+[(\[])?(?P<items>(?:\s*+'[^']*+',?)++)""",
    re.I,
)
_WORDS = re.compile(r"[^\W\d_][\w -]*")  # not a pattern, nor a date or a number, which files spell many ways
_DEPTH = 3


@dataclass(frozen=True)
class Sought:
    """One place where data is compared with texts."""

    texts: tuple[str, ...]
    subjects: frozenset[str] = frozenset()
    """Whatever could name the column that is compared."""
    parameter: str = ""
    is_needed: bool = True
    """False where what matches is left out, or only treated differently."""
    is_whole: bool = True
    """Whether a cell has to equal a text, and not only hold it."""

    @property
    def is_words(self) -> bool:
        return all(map(_WORDS.fullmatch, self.texts))


class Seeking:
    """A function's code with the arguments of one call."""

    def __init__(self, code: str, arguments: Mapping[str, Any]) -> None:
        self._arguments, self._nodes = arguments, list(ast.walk(ast.parse(code)))
        self._parents = {child: node for node in self._nodes for child in ast.iter_child_nodes(node)}
        self._bound = dict(pair for node in self._nodes for pair in _bindings(node))
        self.ignores_case = bool(re.search(rf"(?i)\b(?:{'|'.join(_RECASING)})\(|ilike|case=False", code))

    def tests(self) -> list[Sought]:
        tests = [test for node in self._nodes for test in self._tests(node) if test.texts and all(test.texts)]
        # A text that the code writes more often than it looks for is a label or an option of its own.
        own = Counter(node.value for node in self._nodes if isinstance(node, ast.Constant))
        own -= Counter(text for test in tests for text in test.texts)
        return [test for test in tests if own.keys().isdisjoint(test.texts)]

    def keys(self) -> set[str]:
        """Those of the dicts that it spells out, by which it may look a value up."""
        keys = (key for node in self._nodes if isinstance(node, ast.Dict) for key in node.keys if key)
        return {key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)}

    def patterns(self) -> Iterator[tuple[str, int]]:
        """Its regular expressions, with their flags."""
        for node in self._nodes:
            match node:
                case ast.Call(ast.Attribute(ast.Name("re"), method), [first, *_]) if method in _SEARCHING:
                    names = {part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)}
                    flags = sum({re.RegexFlag[name] for name in names & re.RegexFlag.__members__.keys()})
                    yield from ((text, flags) for text in self._texts(first))

    def _tests(self, node: ast.AST) -> Iterator[Sought]:
        match node:
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as test], [right]):
                wanted, subject = (left, right) if self._texts(left) else (right, left)
                is_part = wanted is left and isinstance(test, (ast.In, ast.NotIn))
                yield from self._test(
                    node, wanted, subject, isinstance(test, (ast.NotEq, ast.NotIn)), is_part
                )
            case ast.Call(ast.Attribute(subject, method), [wanted, *_]) if method in _WHOLE | _PART:
                yield from self._test(node, wanted, subject, method == "ne", method in _PART)
            case ast.Constant(str()) | ast.JoinedStr() if self._is_query(node):
                yield from self._in_sql(self._spelled(node), self._parameter(node))

    def _test(
        self, node: ast.AST, wanted: ast.AST, subject: ast.AST, is_negated: bool, is_part: bool
    ) -> Iterator[Sought]:
        if self._texts(subject):  # which picks an option
            return
        parts = list(self._reached(subject))
        is_changed = any(
            isinstance(part, ast.Slice)
            or (isinstance(part, ast.Subscript) and getattr(part.value, "attr", "") == "str")
            or (isinstance(part, ast.Call) and getattr(part.func, "attr", "get") not in _KEEPING)
            for part in parts
        )
        names = {name for part in parts for name in self._names(part)}
        yield Sought(
            tuple(self._texts(wanted)),
            frozenset(names),
            self._parameter(wanted),
            is_needed=self._selects(node, not is_negated),
            is_whole=not (is_part or is_changed),
        )

    def _in_sql(self, sql: str, parameters: str) -> Iterator[Sought]:
        for found in _IN_SQL.finditer(sql):
            texts, test = tuple(re.findall(r"'%?([^']*?)%?'", found["items"])), found["test"].lower()
            is_case = re.search(r"(?i)\b(?:when|not)\W*$", sql[: found.start()][-20:])
            is_plain = re.fullmatch(r"(?i)(?:(?:lower|upper|trim)\()*[^(]*", found["subject"])
            given = (name for name, value in self._arguments.items() if type(value) is str and value in texts)
            yield Sought(
                texts,
                frozenset(names_in_sql(found["subject"].replace("`", '"'))),
                next(given, "") if parameters else "",
                is_needed=not (is_case or test.startswith(("<>", "!=", "not"))),
                is_whole="like" not in test and bool(is_plain),
            )

    def _selects(self, node: ast.AST, is_kept: bool) -> bool:
        """Whether only the rows that match go on."""
        match parent := self._parents.get(node):
            case ast.UnaryOp(ast.Not() | ast.Invert()):
                return self._selects(parent, not is_kept)
            case ast.BoolOp() | ast.BinOp():
                return self._selects(parent, is_kept)
            case ast.If(_, [ast.Continue()], []):
                return not is_kept
            case ast.If(_, _, [_, *_]) | ast.IfExp() | ast.Call(ast.Attribute(_, "where" | "mask")):
                return False
        return is_kept

    def _is_query(self, node: ast.AST) -> bool:
        match self._parents.get(node):
            case ast.JoinedStr() | ast.Expr():
                return False
            case ast.Call(ast.Attribute(_, "query")):
                return True
        return "select" in self._spelled(node).lower()

    def _texts(self, node: ast.AST, depth: int = _DEPTH) -> list[str]:
        match node:
            case ast.Constant(str(text)):
                return [text]
            case ast.Name(name) if name in self._arguments:
                given = self._arguments[name]
                items = given if isinstance(given, (list, tuple, set)) else [given]
                return [item for item in items if isinstance(item, str)]
            case ast.Name(name) if name in self._bound and depth:
                return self._texts(self._bound[name], depth - 1)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [text for item in items for text in self._texts(item, depth)]
            case ast.Call(ast.Attribute(owner, method), []) if method in (*_RECASING, "strip"):
                return self._texts(owner, depth)
        return []

    def _spelled(self, node: ast.AST) -> str:
        """A text, with the arguments that it quotes filled in."""
        if isinstance(node, ast.JoinedStr):
            return "".join(map(self._spelled, node.values))
        texts = self._texts(node.value if isinstance(node, ast.FormattedValue) else node)
        return texts[0] if len(texts) == 1 and (isinstance(node, ast.Constant) or "'" not in texts[0]) else ""

    def _reached(self, node: ast.AST) -> Iterator[ast.AST]:
        """The parts of an expression, or of the one that a variable stands for."""
        yield from ast.walk(node)
        if isinstance(node, ast.Name) and node.id in self._bound:
            yield from ast.walk(self._bound[node.id])

    def _names(self, node: ast.AST) -> list[str]:
        if isinstance(node, ast.Name):
            return self._texts(node) or [node.id]
        return [node.attr] if isinstance(node, ast.Attribute) else self._texts(node, 0)

    def _parameter(self, node: ast.AST) -> str:
        names = (part.id for part in self._reached(node) if isinstance(part, ast.Name))
        return next((name for name in names if name in self._arguments), "")


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            yield name, value
        case ast.arguments(args=args, defaults=defaults):
            yield from zip((arg.arg for arg in reversed(args)), reversed(defaults), strict=False)
