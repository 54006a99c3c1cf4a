"""Finding where code guessed at a file. Two versions that share such a guess agree, and prove nothing."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from functionz.builder.check.keywords import keyword_rules
from functionz.builder.question import Job
from functionz.builder.request.attachments import examine
from functionz.builder.write.candidates import Candidate
from functionz.core.context import Context

_MATCHING = {"isin", "eq", "ne", "contains", "startswith", "endswith", "count"}
_IN_SQL = re.compile(r"(?:=|<>|\bi?like|\bin)\s*+\(?((?:\s*+'[^']*+',?)++)", re.I)
_WORDS = re.compile(r"[^\W\d_][\w -]*")  # not a pattern, nor a date or a number, which files spell many ways


async def guess_in(ctx: Context, job: Job, candidate: Candidate) -> str:
    """What the candidate takes for granted that its files do not bear out, or "" if nothing."""
    if assumed := candidate.account.said("assumption"):
        return f"it rests on a guess. {assumed[0].rstrip('.')}"
    if rules := keyword_rules(candidate.code, job.question.text):
        return rules
    tree = ast.parse(candidate.code)
    tests = list(_sought(tree, candidate.arguments)) if job.reading.files else []
    # A text that the code writes more often than it looks for is a label or an option of its own.
    own = Counter(node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    own -= Counter(text for test in tests for text in test)
    tests = [test for test in tests if own.keys().isdisjoint(test)]
    texts = sorted({text for test in tests for text in test})
    held: set[str] = set()
    for file in job.reading.files if texts else ():
        held.update(await examine(ctx, "holds", file.location, texts))
    absent = next((test for test in tests if held.isdisjoint(test)), ())
    return f"it looks for {' or '.join(map(repr, absent))}, which the input does not hold" if absent else ""


def _sought(tree: ast.AST, arguments: Mapping[str, Any]) -> Iterator[list[str]]:
    """For each place where data is compared with words, those words."""

    def texts(node: ast.AST) -> list[Any]:
        match node:
            case ast.Constant(value):
                return [value]
            case ast.Name(name) if name in arguments:
                return arguments[name] if isinstance(arguments[name], list) else [arguments[name]]
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [text for item in items for text in texts(item)]
            case ast.Call(ast.Attribute(owner, "lower" | "upper" | "casefold" | "strip")):
                return texts(owner)
        return []

    for node in ast.walk(tree):
        found: list[list[Any]] = []
        match node:
            case ast.Compare(left, _, [right]) if not (texts(left) and texts(right)):  # which picks an option
                found = [texts(left) + texts(right)]
            case ast.Call(ast.Attribute(owner, method), [first, *_]) if method in _MATCHING and not texts(
                owner
            ):
                found = [texts(first)]
            case ast.Constant(str(sql)) if "select" in sql.lower():
                found = [re.findall(r"'%?([^']*?)%?'", items) for items in _IN_SQL.findall(sql)]
        for test in found:
            if test and all(isinstance(text, str) and _WORDS.fullmatch(text) for text in test):
                yield test
