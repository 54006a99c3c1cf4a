"""The JSON Schema of a function's parameters, read from its annotations as they are written."""

from __future__ import annotations

import ast

from functionz.core.source import schema
from functionz.core.source.schema import REQUIRED, UNKNOWN, Json, Parameter
from functionz.core.source.syntax import FunctionNode, last_name, literal

_ENUMS = {"Enum", "IntEnum", "StrEnum"}
_DEEPEST = 12
_MOST_TYPES = 5_000  # aliases that each name the next one twice would otherwise take exponential time


def parameters_of(function: FunctionNode, module: ast.Module) -> Json:
    """The schema of a call to `function`. Aliases, enums and typed dicts of `module` are followed."""
    types, spec = _Types(module), function.args
    positional = spec.posonlyargs + spec.args
    defaults = [*[None] * (len(positional) - len(spec.defaults)), *spec.defaults, *spec.kw_defaults]
    parameters = [
        Parameter(argument.arg, types.schema(argument.annotation), types.default(default))
        for argument, default in zip(positional + spec.kwonlyargs, defaults, strict=True)
    ]
    docstring = ast.get_docstring(function) or ""
    return schema.of_parameters(parameters, docstring, open_ended=bool(spec.vararg or spec.kwarg))


class _Types:
    def __init__(self, module: ast.Module) -> None:
        self._defined: dict[str, ast.AST] = {}
        self._renamed: dict[str, str] = {}
        self._left = _MOST_TYPES
        for node in module.body:
            match node:
                case ast.ClassDef(name=name):
                    self._defined[name] = node
                case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)) if (
                    node.value
                ):
                    self._defined[name] = node.value
                case ast.ImportFrom(names=aliases):
                    self._renamed |= {alias.asname: alias.name for alias in aliases if alias.asname}

    def default(self, node: ast.AST | None) -> object:
        if isinstance(node, ast.Name):
            node = self._defined.get(node.id, node)
        return REQUIRED if node is None else literal(node, UNKNOWN)

    def schema(self, node: ast.AST | None, inside: tuple[str, ...] = ()) -> Json:
        """`inside` names the definitions being expanded, so that one which refers to itself ends."""
        self._left -= 1
        if len(inside) > _DEEPEST or self._left < 0:
            return {}
        match node:
            case ast.Constant(None):
                return schema.of_type("NoneType")
            case ast.Constant(str(text)):
                return self.schema(_expression(text), (*inside, ""))
            case ast.BinOp(op=ast.BitOr()):
                return schema.union([self.schema(member, inside) for member in _alternatives(node)])
            case ast.Name(name) if name in self._defined:
                return {} if name in inside else self.schema(self._defined[name], (*inside, name))
            case ast.Name() | ast.Attribute():
                return schema.of_type(self._name(node))
            case ast.Subscript(value=generic, slice=items):
                arguments = items.elts if isinstance(items, ast.Tuple) else [items]
                return self._generic(self._name(generic), arguments, inside) if arguments else {}
            case ast.ClassDef():
                return self._class(node, inside)
        return {}

    def _name(self, node: ast.AST) -> str:
        return self._renamed.get(last_name(node), last_name(node))

    def _generic(self, name: str, arguments: list[ast.expr], inside: tuple[str, ...]) -> Json:
        if name == "Literal":
            choices = [literal(argument, UNKNOWN) for argument in arguments]
            return {} if UNKNOWN in choices else schema.one_of(choices)
        if name in ("Annotated", "Required", "NotRequired", "Final"):
            notes = {key: value for note in arguments[1:] for key, value in _notes(note).items()}
            return {**self.schema(arguments[0], inside), **notes}
        items = [self.schema(argument, inside) for argument in arguments]
        if name in ("Union", "Optional"):
            return schema.union([*items, schema.of_type("NoneType")] if name == "Optional" else items)
        fixed = name.lower() == "tuple" and literal(arguments[-1]) is not Ellipsis
        return schema.of_type(name, items, fixed=fixed)

    def _class(self, node: ast.ClassDef, inside: tuple[str, ...]) -> Json:
        bases = {self._name(base) for base in node.bases}
        if bases & _ENUMS:
            choices = [literal(item.value, UNKNOWN) for item in node.body if isinstance(item, ast.Assign)]
            return {} if UNKNOWN in choices else schema.one_of(choices)
        if not bases & {"TypedDict", "BaseModel"} and "dataclass" not in map(self._name, node.decorator_list):
            return {}
        partial = any(item.arg == "total" and literal(item.value) is False for item in node.keywords)
        fields = []
        for item in node.body:
            if isinstance(item, ast.AnnAssign) and isinstance(item.target, ast.Name):
                marker = (
                    self._name(item.annotation.value) if isinstance(item.annotation, ast.Subscript) else ""
                )
                optional = marker == "NotRequired" or (partial and marker != "Required")
                default = UNKNOWN if optional else self.default(item.value)
                if marker != "ClassVar":
                    fields.append(Parameter(item.target.id, self.schema(item.annotation, inside), default))
        # Fields of a base class are not listed, so they must not be refused.
        return schema.of_parameters(fields, open_ended=bool(bases - {"TypedDict", "BaseModel"}))


def _alternatives(node: ast.expr) -> list[ast.expr]:
    members = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        members.append(node.right)
        node = node.left
    return [node, *reversed(members)]


def _notes(node: ast.expr) -> Json:
    """What one piece of `Annotated` metadata says: a description, or the keywords of a `Field`."""
    if isinstance(text := literal(node), str):
        return {"description": text}
    keywords = node.keywords if isinstance(node, ast.Call) and last_name(node) == "Field" else []
    return {
        schema.CONSTRAINTS[item.arg]: value
        for item in keywords
        if item.arg in schema.CONSTRAINTS and isinstance(value := literal(item.value), (str, int, float))
    }


def _expression(text: str) -> ast.expr | None:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
