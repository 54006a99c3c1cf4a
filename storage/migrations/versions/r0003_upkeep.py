"""Which process has a run, large values by hash, and the search indexes that machines keep."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("process", sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "heartbeats",
        sa.Column("process", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("process"),
    )
    op.create_table(
        "large_values",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "large_value_uses",
        sa.Column("run_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run_id", "digest"),
    )
    op.create_index("ix_large_value_uses_digest", "large_value_uses", ["digest"])
    op.create_table(
        "search_snapshots",
        sa.Column("token", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("token"),
    )
