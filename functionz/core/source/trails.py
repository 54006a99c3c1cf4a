"""Naming a value in code by where it came from, and the steps to it.

`("rows", EACH)` is an item of `rows`, `("load()",)` a result of `load`, and `("=str",)` any text that the
code wrote itself.
"""

from __future__ import annotations

from collections.abc import Iterable

Path = tuple[str, ...]
Paths = frozenset[Path]
Use = tuple[Path, str, "str | Path"]
"""A value, what is done with it, and with what. `sandbox/inside/habits.py` says what each shows."""

EACH, ITEM, DIVIDED = "*", "[]", "/"
"""Steps: by iterating, by subscript and by dividing. `[name` is by that key."""
INSIDE, AS_VALUE = (
    "+",
    "+value",
)  # the other way, into a collection that the code made. `+1` is a tuple's place

NOTHING: Paths = frozenset()
_LONGEST_PATH = 8


def written(kind: str) -> Paths:
    return frozenset({(f"={kind}",)})


def stepped(paths: Iterable[Path], step: str) -> Paths:
    return frozenset((*path, step) for path in paths if len(path) < _LONGEST_PATH)


def out_of(paths: Paths, step: str, *made: str) -> Paths:
    """One step into each value. Of a collection that the code made, what it put in as one of `made`."""
    given = stepped((path for path in paths if not path[-1].startswith(INSIDE)), step)
    return given | {path[:-1] for path in paths if path[-1] in (INSIDE, *made)}
