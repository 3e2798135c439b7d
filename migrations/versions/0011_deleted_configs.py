"""Remember which configs' studies were deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "deleted_configs",
        sa.Column("origin_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("origin_hash", name="pk_deleted_configs"),
    )
