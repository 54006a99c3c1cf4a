"""Telling another spelling of a value from another value."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

ALIKE, NEARLY_SAME = 0.75, 0.88
_SHORTEST = 4


def skeleton(text: str) -> str:
    """Without case, accents, spaces or punctuation between letters. A+ and A- stay apart."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return re.sub(r"[\s_.']|(?<=\w)-(?=\w)", "", plain) if not re.search(r"\d\.\d", plain) else plain


def likeness(one: str, other: str) -> float:
    """From 0 to 1. Words that both have do not count, and nor do texts with different digits."""
    if skeleton(one) == skeleton(other):
        return 1
    if re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return 0
    words = [list(map(skeleton, text.split())) for text in (one, other)]
    first, second = ("".join(word for word in words[at] if word not in words[1 - at]) for at in (0, 1))
    if min(len(first), len(second)) < _SHORTEST or first[0] != second[0]:
        return 0
    return SequenceMatcher(None, first, second).ratio()


def nearest(text: str, values: Iterable[str], least: float = ALIKE) -> list[str]:
    start = skeleton(text)[:1]
    scores = {value: likeness(text, value) for value in values if skeleton(value[:4])[:1] == start}
    return sorted((value for value in scores if scores[value] >= least), key=lambda value: -scores[value])[:3]


def pattern_of(text: str) -> str:
    """2024-01-31 as 9999-9-9, and Jan 2024 as a 9999."""
    lettered = re.sub(r"[^\W\d]+", "a", text)
    return re.sub(r"\d+", lambda digits: "9999" if len(digits[0]) == 4 else "9", lettered)
