"""What each function has exchanged with exported folders."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "ledgers",
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("entries", sa.Text(), nullable=False),
        sa.Column("base", sa.Text(), nullable=False),
        sa.Column("unsent", sa.Text(), nullable=False),
        sa.Column("loose", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["ref"], ["records.ref"]),
        sa.PrimaryKeyConstraint("ref"),
    )
