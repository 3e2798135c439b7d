"""Note the highest ids, which replies a finished judge rests on, and when a report read labels."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "highest_ids",
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("highest", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("table_name", name="pk_highest_ids"),
    )
    op.add_column("jobs", sa.Column("replies_until", sa.DateTime(), nullable=True))
    op.add_column("runs", sa.Column("labels_read_at", sa.DateTime(), nullable=True))
