"""What generated code has to satisfy before it is run. This is host code: no record can replace it."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from functionz.builder.grounding import Grounding
from functionz.builder.literals import Reading
from functionz.builder.replies import Objection
from functionz.core.records import Draft, Example
from functionz.source.analysis import def_line

_CREDENTIAL = re.compile(r".*_(key|token|secret|password)", re.I)
_OWN_READING = {"csv", "pandas", "polars"}
_EVERYDAY_NUMBERS = (0, 1, 2, 10, 100)  # in too much honest code to show that a value was copied


def check_code(draft: Draft, reading: Reading, exists: Callable[[str], bool], secrets: Sequence[str]) -> None:
    """Raise `Objection` unless names resolve, parameters are used, and errors are not swallowed."""
    definition = draft.definition
    unknown = [name for name in definition.dependencies if not exists(name)]
    unknown += [
        name for name in definition.secrets if name not in secrets and not _CREDENTIAL.fullmatch(name)
    ]
    if unknown:
        raise Objection(f"It uses {', '.join(unknown)}, which is not defined or imported.")
    tree = ast.parse(definition.body)
    for fault in (
        *_unused_parameters(tree, draft.name),
        *_swallowed_errors(tree),
        *_own_input(tree, draft, reading),
    ):
        raise Objection(fault)


def check_generality(drafts: Sequence[Draft], grounding: Grounding) -> None:
    """Raise `Objection` where a value of the request is written into the code instead of being passed."""
    constants = [value for draft in drafts for value in _constants(ast.parse(draft.definition.body))]
    for literal in grounding.unused:
        if literal.kind.endswith("file"):
            raise Objection(
                f"It must take the path of {literal.text!r} as a parameter, and be called with it."
            )
        spellings = [literal.value, *([literal.value / 100] if literal.percent else [])]
        if _is_distinctive(literal.value) and any(value in constants for value in spellings):
            raise Objection(
                f"{literal.text} comes from the request, so it must be a parameter, not a constant."
            )
    # The 4 of "a version 4 UUID" says which function is meant, and is no input.
    named = {digits for draft in drafts for digits in re.findall(r"[a-z](\d+)\w*\(", draft.definition.body)}
    if (lost := [item for item in grounding.unused if item.text not in named]) and not grounding.templates:
        raise Objection(f"It must take {lost[0].text} as a parameter.")


def check_not_memorised(draft: Draft, before: str, examples: Sequence[Example]) -> None:
    """Raise `Objection` where code has gained an example's answer as a constant, and so only recites it."""
    old, new = (list(_constants(ast.parse(code))) for code in (before, draft.definition.body))
    for example in examples:
        given = [*example.call.args, *example.call.kwargs.values()]
        gained = [value for value in (example.expected, *given) if value in new and value not in old]
        if len(gained) > 1 and gained[0] == example.expected and any(map(_is_distinctive, gained)):
            raise Objection(f"It must work out {example.expected!r}, not treat that input as a special case.")


def may_find_nothing(draft: Draft) -> bool:
    """Whether its annotation says that None is one of its answers, rather than a forgotten `return`."""
    head = def_line(draft.name, draft.definition.body)
    return bool(re.search(r"-> (?:(?:typing\.)?Optional\[|.*\| None|None \|)", head))


def _is_distinctive(value: object) -> bool:
    return value not in (*_EVERYDAY_NUMBERS, "", None, [], {})


def _unused_parameters(tree: ast.Module, name: str) -> Iterator[str]:
    for function in tree.body:
        if isinstance(function, (ast.FunctionDef, ast.AsyncFunctionDef)) and function.name == name:
            read = {
                node.id for part in function.body for node in ast.walk(part) if isinstance(node, ast.Name)
            }
            for parameter in ast.walk(function.args):
                if isinstance(parameter, ast.arg) and parameter.arg not in read:
                    yield f"{name} never uses its parameter {parameter.arg}."


def _swallowed_errors(tree: ast.Module) -> Iterator[str]:
    for handler in ast.walk(tree):
        if isinstance(handler, ast.ExceptHandler) and not any(
            isinstance(node, ast.Raise) for node in ast.walk(handler)
        ):
            caught = re.findall(r"\w+", ast.unparse(handler.type)) if handler.type else ["Exception"]
            if {"Exception", "BaseException"} & set(caught):
                yield "It hides errors. Remove the try and except, so that they are raised."


def _own_input(tree: ast.Module, draft: Draft, reading: Reading) -> Iterator[str]:
    called = {
        node.func.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    }
    if "input" in called:
        yield "It must take parameters, not call input()."
    modules = {item.name for item in draft.definition.imports}
    if reading.files and ("open" in called or modules & _OWN_READING):
        yield f"It must read the file with {reading.files[0].reader}(path), not with open, csv or pandas."


def _constants(tree: ast.Module) -> Iterator[object]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Constant, ast.UnaryOp, ast.List, ast.Dict)):
            try:
                yield ast.literal_eval(node)
            except (ValueError, TypeError):
                continue
