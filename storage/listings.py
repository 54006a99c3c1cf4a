"""What search reads of a record. Leaving the rest unread makes indexing a large library much quicker."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from functionz.core.messages import Schema
from functionz.core.records import BodyKind
from functionz.storage.database import Database
from functionz.storage.tables import records, tags, versions, wordings


@dataclass(frozen=True, slots=True)
class Listing:
    """A name and its active version."""

    ref: str
    archived: bool
    provisional: bool
    kind: BodyKind
    description: str
    parameters: Schema
    tags: tuple[str, ...]
    requests: tuple[str, ...]
    """The request that it was made for, which may be blank, then those that it solved, oldest first."""


def listings_since(database: Database, generation: int) -> list[Listing]:
    """Each name that changed after `generation`, archived ones included."""
    changed = records.c.changed > generation
    query = (
        sa.select(
            *records.c["ref", "archived", "provisional"],
            *versions.c["kind", "description", "parameters", "request"],
        )
        .join_from(records, versions)
        .where(changed, versions.c.number == records.c.active)
    )
    with database.read() as connection:

        def by_ref(column: sa.Column[str], order: sa.Column[Any]) -> dict[str, list[str]]:
            found = defaultdict(list)
            # Not a join, for which SQLite reads the whole table even when one name has changed.
            owner = column.table.c.ref
            rows = sa.select(owner, column).where(owner.in_(sa.select(records.c.ref).where(changed)))
            for ref, value in connection.execute(rows.order_by(order)):
                found[ref].append(value)
            return found

        active = connection.execute(query).all()
        tagged, solved = by_ref(tags.c.tag, tags.c.tag), by_ref(wordings.c.request, wordings.c.created)
    return [
        Listing(
            ref,
            archived,
            provisional,
            BodyKind(kind),
            description,
            parameters,
            tuple(tagged[ref]),
            (request, *solved[ref]),
        )
        for ref, archived, provisional, kind, description, parameters, request in active
    ]
