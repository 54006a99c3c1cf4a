"""Long stretches of a run's JSON are stored once, by hash, for as long as any run has them.

A row holds the digest between two control characters, which JSON never has bare. What is read back is the
very text that was written, and a row with no digest in it is simply itself.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence

import sqlalchemy as sa

from functionz.storage.database import Database
from functionz.storage.tables import large_value_uses, large_values

_LARGE = 4096
_MEMBERS = 128  # keys and values. A container with more is a table, which repeats whole or not at all
_DEPTH = 6
_BATCH = 500
_LOCK = 0x66756E637C
_MARK = "\x01"
_MARKED = re.compile(f"{_MARK}([0-9a-f]+){_MARK}")
_decode = json.JSONDecoder().raw_decode


class LargeValues:
    """Takes them out of the texts of one transaction."""

    def __init__(self) -> None:
        self._contents: dict[str, str] = {}
        self._uses: set[tuple[str, str]] = set()

    def __bool__(self) -> bool:
        return bool(self._uses)

    def without(self, run_id: str, text: str) -> str:
        """`text`, from `values.dumps`, as its row is to hold it. A sealed one stays as it is."""
        if len(text) < _LARGE or not text.startswith(("{", "[", '"')):
            return text
        parts, place = [], 0
        for start, end in _large_in(text, 0, _DEPTH)[1]:
            digest = hashlib.sha256((content := text[start:end]).encode()).hexdigest()[:32]
            self._contents[digest] = content
            self._uses.add((run_id, digest))
            parts += [text[place:start], digest]
            place = end
        return _MARK.join([*parts, text[place:]])

    def keep(self, database: Database, connection: sa.Connection) -> None:
        """In the transaction that stores the rows."""
        if not self:
            return
        if not database.is_sqlite:  # or `drop_unused` could take one that is about to be used again
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock_shared(_LOCK)))
        uses = [{"run_id": run_id, "digest": digest} for run_id, digest in sorted(self._uses)]
        connection.execute(database.insert(large_value_uses).on_conflict_do_nothing(), uses)
        stored = _lookup(connection, large_values.c.digest, list(self._contents))
        new = [
            {"digest": digest, "size": len(content), "content": content}
            for digest, content in sorted(self._contents.items())  # two writers in one order cannot deadlock
            if digest not in stored
        ]
        if new:
            connection.execute(database.insert(large_values).on_conflict_do_nothing(), new)


def restored(connection: sa.Connection, texts: Sequence[str]) -> list[str]:
    """The texts as they were written. A value whose run was pruned just now reads as null."""
    wanted = {digest for text in texts for digest in _MARKED.findall(text)}
    contents = _lookup(connection, large_values.c.content, list(wanted))
    return [_MARKED.sub(lambda found: contents.get(found[1], "null"), text) for text in texts]


def drop_unused(connection: sa.Connection) -> int:
    """Delete a batch of the values that no run has any more, and say how many."""
    if connection.dialect.name != "sqlite":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
    each = large_values.alias().c.digest
    unused = sa.select(each).where(~sa.exists().where(large_value_uses.c.digest == each)).limit(_BATCH)
    return connection.execute(large_values.delete().where(large_values.c.digest.in_(unused))).rowcount


def _lookup(connection: sa.Connection, column: sa.Column[str], digests: Sequence[str]) -> dict[str, str]:
    query = sa.select(large_values.c.digest, column)
    return {
        row[0]: row[1]
        for start in range(0, len(digests), _BATCH)
        for row in connection.execute(query.where(large_values.c.digest.in_(digests[start : start + _BATCH])))
    }


def _large_in(text: str, start: int, depth: int) -> tuple[int, list[tuple[int, int]]]:
    """Where the value at `start` ends, and the stretches of it to store apart.

    The innermost ones are taken, so that two calls share a long argument though their short ones differ.
    """
    members = _members(text, start, depth) if depth and text[start] in "[{" else None
    end, inner = members or (_decode(text, start)[1], [])
    if end - start < _LARGE or 2 * sum(stop - first for first, stop in inner) > end - start:
        return end, inner
    return end, [(start, end)]


def _members(text: str, start: int, depth: int) -> tuple[int, list[tuple[int, int]]] | None:
    place, inner = start + 1, list[tuple[int, int]]()
    for _ in range(_MEMBERS):
        place += text[place] in ",:"
        if text[place] in "]}":
            return place + 1, inner
        place, found = _large_in(text, place, depth - 1)
        inner += found
    return None
