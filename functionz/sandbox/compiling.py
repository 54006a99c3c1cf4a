"""Compiling a program in the host, once, so that no child pays for it. Nothing here runs the code."""

from __future__ import annotations

import ast
import marshal
import warnings
from dataclasses import dataclass
from functools import lru_cache

from functionz.core import limits
from functionz.core.errors import FunctionError
from functionz.sandbox.annotated import has_rich_parameters, table_returned


@dataclass(frozen=True, slots=True)
class Compiled:
    code: bytes
    is_async: bool
    has_rich_parameters: bool
    table_returned: str


@lru_cache(maxsize=512)
def compiled(name: str, source: str, restricted: bool) -> Compiled:
    limits.check(f"The source of {name}", len(source), limits.SOURCE_CHARS, "characters")
    filename = f"<function {name}>"
    warnings.filterwarnings(
        "ignore", module="<function "
    )  # such as an invalid escape: not the host's to print
    try:
        tree = ast.parse(source, filename)
        is_async = any(isinstance(node, ast.AsyncFunctionDef) and node.name == name for node in tree.body)
        functions = (node for node in tree.body if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)))
        entry = {node.name: node for node in functions}.get(name)
        types = (has_rich_parameters(entry), table_returned(entry)) if entry else (False, "")
        if restricted:
            from functionz.sandbox.restricted import restrict

            tree = restrict(name, tree)
        code = compile(tree, filename, "exec", dont_inherit=True, optimize=0)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        detail = str(error) or "the code is nested too deeply"
        raise FunctionError.raised(name, "SyntaxError", detail) from None
    return Compiled(marshal.dumps(code), is_async, *types)
