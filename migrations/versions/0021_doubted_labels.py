"""Let a doubted label be sent to adjudication."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "doubts",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("scheme_id", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("item_id", "scheme_id", name="pk_doubts"),
        sa.ForeignKeyConstraint(
            ["item_id"], ["items.id"], name="fk_doubts_item_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["scheme_id"], ["schemes.id"], name="fk_doubts_scheme_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_doubts_scheme_id", "doubts", ["scheme_id"])
    for name, default in (("is_of_doubt", sa.false()), ("is_blind", sa.true())):
        op.add_column(
            "adjudications", sa.Column(name, sa.Boolean(), nullable=False, server_default=default)
        )
