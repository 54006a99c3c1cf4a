"""What generated code has to satisfy before it is run. Each check rejects only what is wrong."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from functionz.builder.request.grounding import Grounding
from functionz.builder.write.replies import Objection
from functionz.core.records import Draft, Example
from functionz.core.source.analysis import def_line, misspelt_in
from functionz.core.source.misspellings import CREDENTIAL

_EVERYDAY_NUMBERS = (0, 1, 2, 10, 100)  # in too much honest code to show that a value was copied


def check_names(draft: Draft, exists: Callable[[str], bool], secrets: Sequence[str]) -> None:
    definition = draft.definition
    unknown = [name for name in definition.dependencies if not exists(name)]
    unknown += [name for name in definition.secrets if name not in secrets and not CREDENTIAL.fullmatch(name)]
    unknown += [name for name in misspelt_in(definition) if name not in definition.secrets]
    if unknown:
        raise Objection(f"It uses {', '.join(unknown)}, which is not defined or imported.")


def check_code(draft: Draft) -> None:
    """Raise `Objection` unless it uses its parameters, takes no other input, and swallows no error."""
    tree = ast.parse(draft.definition.body)
    for fault in (*_unused_parameters(tree, draft.name), *_swallowed_errors(tree), *_own_input(tree)):
        raise Objection(fault)


def check_generality(drafts: Sequence[Draft], grounding: Grounding) -> None:
    """Raise `Objection` where what the function works on is written into it, instead of being passed.

    With files, those are what it works on: the request's other values may as well be part of the task.
    """
    trees, reading = [ast.parse(draft.definition.body) for draft in drafts], grounding.reading
    operands = [value for tree in trees for value in _operands(tree)]
    for literal in grounding.unused:
        if literal.is_file:
            # A model may judge that one of several files does not matter, but not open it by its name.
            named = any(literal.text in str(value) for value in operands)
            if named or sum(item.is_file for item in grounding.unused) == len(reading.files):
                raise Objection(
                    f"It must take the path of {literal.text!r} as a parameter, and be called with it."
                )
            continue
        spellings = [literal.value, *([literal.value / 100] if literal.percent else [])]
        if (
            not reading.files
            and _is_distinctive(literal.value)
            and any(item in operands for item in spellings)
        ):
            raise Objection(
                f"{literal.text} comes from the request, so it must be a parameter, not a constant."
            )
    # The 4 of "a version 4 UUID" says which function is meant, and a label is returned: neither is an input.
    in_names = {
        digits for draft in drafts for digits in re.findall(r"[a-z](\d+)\w*\(", draft.definition.body)
    }
    labels = [value for tree in trees for value in _constants(tree) if isinstance(value, str)]
    lost = [item for item in grounding.unused if item.text not in in_names and item.value not in labels]
    if lost and not grounding.templates:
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
            nodes = [node for part in function.body for node in ast.walk(part)]
            read = {node.id for node in nodes if isinstance(node, ast.Name)}
            texts = " ".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
            read |= set(re.findall(r"@(\w+)", texts))  # as in DataFrame.query("city == @city")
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
                yield "It hides errors. Catch only the exception that you expect, or none."


def _own_input(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("input")):
                yield "It must take parameters, not call input()."


def _operands(tree: ast.Module) -> Iterator[object]:
    """The constants, but for the texts that only label a result: its keys, and what is returned as it is."""
    labels: list[ast.expr | None] = []
    for node in ast.walk(tree):
        match node:
            case ast.Return(value) | ast.Subscript(_, value, ast.Store()):
                labels.append(value)
            case ast.IfExp(_, one, other):
                labels += [one, other]
            case ast.Dict(keys, values):
                labels += [*keys, *values]
            case ast.If(_, body, otherwise):
                labels += [item.value for item in (*body, *otherwise) if isinstance(item, ast.Assign)]
    texts = [node.value for node in labels if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return (value for value in _constants(tree) if value not in texts)


def _constants(tree: ast.Module) -> Iterator[object]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Constant, ast.UnaryOp, ast.List, ast.Dict)):
            try:
                yield ast.literal_eval(node)
            except (ValueError, TypeError):
                continue
