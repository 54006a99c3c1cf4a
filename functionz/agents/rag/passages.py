"""Cutting a document into passages, at the most natural break that fits."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# Best first: a paragraph, a sentence (Chinese ones end without a space), a line, a clause, a word.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"[.!?]\s|[。！？]", r"\n", r"[;,]\s|[；，、]", r"\s")))
_VISIBLE = re.compile(r"\S")


@dataclass(frozen=True)
class Passage:
    """A piece of a document. `score` is its similarity to the query that found it, at most 1."""

    text: str
    source: str
    line: int = 1
    score: float = 0.0
    metadata: Mapping[str, Any] = field(default_factory=dict)


def split(text: str, source: str, size: int) -> list[Passage]:
    """Passages of at most `size` characters. Where a cut falls inside a sentence, they overlap a little."""
    passages: list[Passage] = []
    position = counted = 0
    line = 1
    while visible := _VISIBLE.search(text, position):
        start = visible.start()
        line, counted = line + text.count("\n", counted, start), start
        end, position = _cut(text, start, size)
        passages.append(Passage(text[start:end].rstrip(), source, line))
    return passages


def _cut(text: str, start: int, size: int) -> tuple[int, int]:
    """Where this passage ends, and where the next one starts."""
    limit, overlap = start + size, size // 8
    if limit >= len(text):
        return len(text), len(text)
    for rank, pattern in enumerate(_BREAKS):
        if ends := [found.end() for found in pattern.finditer(text, start + size // 3, limit)]:
            again = pattern.search(text, ends[-1] - overlap, ends[-1]) if rank > 1 else None
            return ends[-1], again.end() if again else ends[-1]
    return limit, limit - overlap
