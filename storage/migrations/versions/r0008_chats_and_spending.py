"""Which chat a message belongs to, and indexes for tokens spent and for calls inside other runs."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from functionz.core import values

revision = "0008"
down_revision = "0007"

_REMEMBERED = 20  # of the user's messages, in a chat's history


def upgrade() -> None:
    op.add_column("runs", sa.Column("chat", sa.Text()))
    for name, table, columns, rows in (
        ("ix_runs_chat", "runs", ["chat", "started"], "chat IS NOT NULL"),
        ("ix_runs_spending", "runs", ["started", "op", "model_calls", "tokens"], "model_calls > 0"),
        ("ix_events_inner", "events", ["record", "kind", "run_id"], "record IS NOT NULL AND path <> ''"),
    ):
        op.create_index(name, table, columns, sqlite_where=sa.text(rows), postgresql_where=sa.text(rows))
    _join_chats(op.get_bind())


def _join_chats(connection: sa.Connection) -> None:
    """A message goes on from the latest one whose history, with that one added, is its own."""
    messages = sa.text(
        "SELECT runs.id, events.data FROM runs JOIN events ON events.run_id = runs.id AND events.path = ''"
        " WHERE runs.name = 'chat' AND runs.op = 'chat' AND events.span IS NOT NULL ORDER BY runs.started"
    )
    firsts: dict[str, str] = {}
    for run_id, text in connection.execute(messages).all():
        try:
            data = values.loads(text)
            said = [message["content"] for message in data["history"] if message["role"] == "user"]
            before, after = _key(data, said), _key(data, [*said, data["input"]])
        except (ValueError, LookupError, TypeError):  # too large to be stored in place: it stays on its own
            continue
        firsts[after] = first = firsts.get(before, run_id)
        if first != run_id:
            connection.execute(sa.text("UPDATE runs SET chat = :a WHERE id = :b"), {"a": first, "b": run_id})


def _key(data: dict[str, Any], said: list[Any]) -> str:
    return json.dumps([data["functions"], data["agent"], said[-_REMEMBERED:]])
