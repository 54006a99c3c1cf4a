"""Keyword rules in place of judgement. Two versions pick much the same words, so agreeing proves nothing."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

_JUDGEMENT = re.compile(
    r"\b(?:classif|categori[sz]|sentiment|tone\b|mood\b|urgen|spam|triage|topic|intent|complain|sarcas|toxic"
    r"|summari[sz]e each|translate (?:each|every)|(?:label|tag|rate|judge) (?:each|every|the(?:se)?)\b"
    r"|positive or negative|(?:is|are) about\b)|分类|情感",
    re.I,
)
_WORD = re.compile(r"[^\W\d_][^\W\d_ '-]*(?:[ '-][^\W\d_]+){0,2}")
_SEARCHES = re.compile(
    r"\.(?:contains|search|findall|find)\(|\bany\(\(?\w+ in |(?i:\bi?like '|regexp_matches)"
)
_LIKE = re.compile(r"like '%([^%']+)%'", re.I)
_SEVERAL = 4


def may_take_judgement(request: str) -> bool:
    """Only a hint: it decides what a small model is offered, and how warily word lists are read."""
    return bool(_JUDGEMENT.search(request))


def keyword_rules(code: str, request: str) -> str:
    """Why the code is not to be trusted, if it looks in text for words of its own choosing. Otherwise ""."""
    tree, judges = ast.parse(code), may_take_judgement(request)
    if "ask_each(" in code or not (judges or _SEARCHES.search(ast.unparse(tree))):
        return ""
    words = [word for word in _sought_words(tree) if len(word) > 1 and _WORD.fullmatch(word)]
    own = list(dict.fromkeys(word for word in words if word.casefold() not in request.casefold()))
    if len(own) < (2 if judges else _SEVERAL):
        return ""
    return (
        f"it judges by keywords of its own, such as {own[0]!r} and {own[1]!r}, which other texts may not use"
    )


def _sought_words(tree: ast.Module) -> Iterator[str]:
    """Texts that are listed, looked for with `in` or LIKE, or a pattern's alternatives. Not column names."""
    columns = {id(node.slice) for node in ast.walk(tree) if isinstance(node, ast.Subscript)}
    for node in ast.walk(tree):
        found: list[ast.expr] = []
        match node:
            case ast.List(items) | ast.Tuple(items) | ast.Set(items) if id(node) not in columns:
                found = items
            case ast.Compare(left, [ast.In()]):
                found = [left]
            case ast.Constant(str(text)) if "|" in text:
                yield from re.split(r"[|()]", re.sub(r"\\[bsw][*+]?|\?[:i]", "", text))
            case ast.Constant(str(text)):
                yield from _LIKE.findall(text)
        texts = (item.value for item in found if isinstance(item, ast.Constant))
        yield from (text for text in texts if isinstance(text, str) and text.islower())
