"""Keep every labelled item with a report, and not only its disagreements."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("reports", sa.Column("items", sa.JSON(), nullable=True))
