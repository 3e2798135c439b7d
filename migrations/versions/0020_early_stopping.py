"""Let a run keep what the planned looks of early stopping found."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("runs", sa.Column("looks_tested", sa.Integer(), nullable=True))
    op.add_column("runs", sa.Column("decided_at", sa.Integer(), nullable=True))
