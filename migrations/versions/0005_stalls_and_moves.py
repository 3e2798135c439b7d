"""Record why a judge gives no replies, and which replies came from an address that it moved to."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("silent_since", sa.DateTime(), nullable=True))
    op.add_column("jobs", sa.Column("retry_at", sa.DateTime(), nullable=True))
    op.add_column("jobs", sa.Column("last_fault", sa.Text(), nullable=True))
    op.add_column(
        "replies", sa.Column("after_move", sa.Boolean(), nullable=False, server_default=sa.false())
    )
