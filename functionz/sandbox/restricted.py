"""RestrictedPython's policy: narrowed for expressions, and widened to accept ordinary code in programs.

The wide one still refuses syntax that it does not know, and the names through which code reaches the
interpreter's insides. What cannot be seen in the text is checked as the code runs, by `inside.guards`.
"""

from __future__ import annotations

import ast
from typing import Any

from RestrictedPython.transformer import RestrictingNodeTransformer

from functionz.core.errors import did_you_mean
from functionz.sandbox.inside.guards import GUARD, is_internal
from functionz.sandbox.isolation import too_restricted
from functionz.sandbox.meter import OPERATORS

# The stock policy refuses these, or rewrites them for guards that mean nothing in a process of its own.
_ORDINARY = """
    AnnAssign Assign AsyncFor AsyncWith AugAssign Await Call For Match MatchOr MatchSequence MatchSingleton
    Module Nonlocal ParamSpec Subscript TryStar TypeAlias TypeVar TypeVarTuple With comprehension
"""
_IN_EXPRESSIONS = """
    And Attribute BinOp BoolOp Call Compare Constant Dict DictComp Eq Expression GeneratorExp Gt GtE IfExp In
    Is IsNot List ListComp Load Lt LtE Name Not NotEq NotIn Or Set SetComp Slice Store Subscript Tuple UAdd
    USub UnaryOp comprehension keyword
"""
_CALLED = {
    "Lambda": "lambda",
    "JoinedStr": "an f-string",
    "NamedExpr": ":=",
    "Starred": "*",
    "LShift": "<<",
    "RShift": ">>",
}


def restrict(name: str, tree: ast.Module) -> ast.Module:
    """`tree` with its attribute reads guarded, or a `SandboxViolation` for the first thing refused."""
    errors: list[str] = []
    _Policy(errors).visit(tree)
    if errors:
        raise too_restricted(name, errors[0])
    return ast.fix_missing_locations(tree)


def restrict_expression(tree: ast.Expression, names: set[str]) -> ast.Expression:
    """`tree` with every operation metered, or a `SyntaxError` for the first thing refused."""
    nodes = list(ast.walk(tree))
    known = names | {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    for node in nodes:
        if (kind := type(node).__name__) not in (*_IN_EXPRESSIONS.split(), *OPERATORS):
            raise SyntaxError(f"{_CALLED.get(kind, kind)} is not allowed")
        if isinstance(node, ast.Name) and node.id not in known:
            raise SyntaxError(f"{node.id} is not defined. {did_you_mean(node.id, known)}".strip())
        if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            raise SyntaxError("nothing may be assigned to")
    errors: list[str] = []
    _ExpressionPolicy(errors).visit(tree)
    if errors:
        raise SyntaxError(errors[0].partition(": ")[2])
    return ast.fix_missing_locations(tree)


def _guarded(guard: str, node: ast.AST, *args: Any) -> ast.Call:
    return ast.copy_location(ast.Call(ast.Name(guard, ast.Load()), list(args), []), node)


class _ExpressionPolicy(RestrictingNodeTransformer):
    """The stock policy, and whatever makes a value goes through the meter."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.node_contents_visit(node)
        return _guarded("_operate_", node, ast.Constant(type(node.op).__name__), node.left, node.right)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.node_contents_visit(node)
        call = _guarded("_call_", node, node.func, *node.args)
        call.keywords = node.keywords
        return call

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.node_contents_visit(node)
        node.iter = _guarded("_getiter_", node.iter, node.iter)
        return node

    def _visit_display(self, node: ast.expr) -> ast.AST:
        self.node_contents_visit(node)
        return node if isinstance(getattr(node, "ctx", None), ast.Store) else _guarded("_made_", node, node)

    visit_Dict = visit_List = visit_Set = visit_Tuple = _visit_display
    visit_DictComp = visit_ListComp = visit_SetComp = _visit_display


class _Policy(RestrictingNodeTransformer):
    _guarding = True

    def check_name(self, node: Any, name: str | None, allow_magic_methods: bool = False) -> None:
        if name and is_internal(name):
            self.error(node, f"{name} is internal to Python")

    def check_import_names(self, node: ast.ImportFrom | ast.Import) -> ast.AST:
        for item in node.names:
            self.check_name(node, item.name)
            self.check_name(node, item.asname)
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        self.check_name(node, node.id)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.check_name(node, node.attr)
        self.node_contents_visit(node)
        mangled = node.attr.startswith("__") and not node.attr.endswith("__")
        if mangled or not self._guarding or not isinstance(node.ctx, ast.Load):
            return node
        return _guarded(GUARD, node, node.value, ast.Constant(node.attr))

    def visit_FunctionDef(self, node: Any) -> ast.AST:
        if node.name == GUARD:  # any special method may be defined, though not all may be read
            self.check_name(node, node.name)
        self.check_function_argument_names(node)
        self.node_contents_visit(node)
        return node  # type: ignore[no-any-return]

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.check_name(node, node.name)
        return self.node_contents_visit(node)

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        return self.node_contents_visit(node)

    def _visit_pattern(self, node: ast.pattern) -> ast.AST:
        """A pattern cannot hold a call, so its dotted names are checked but not guarded."""
        for name in (getattr(node, "name", ""), getattr(node, "rest", ""), *getattr(node, "kwd_attrs", ())):
            self.check_name(node, name)
        before, self._guarding = self._guarding, False
        self.node_contents_visit(node)
        self._guarding = before
        return node

    visit_MatchAs = visit_MatchClass = visit_MatchMapping = visit_MatchStar = visit_MatchValue = (
        _visit_pattern
    )


for _kind in _ORDINARY.split():
    setattr(_Policy, f"visit_{_kind}", _Policy.node_contents_visit)
