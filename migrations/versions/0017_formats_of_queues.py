"""Let a queue say how its items' columns are shown."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("queues", sa.Column("formats", sa.JSON(), nullable=True))
