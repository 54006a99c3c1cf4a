"""The packages that a version declares, and their lock."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("versions", sa.Column("packages", sa.Text(), nullable=True))
