"""Let a draft remember its step, and the calls with which it tried its judges."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("drafts", sa.Column("step", sa.Text(), nullable=True))
    op.create_table(
        "trial_calls",
        sa.Column("draft_id", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("item_identity", sa.Text(), nullable=False),
        sa.Column("began_at", sa.DateTime(), nullable=True),
        sa.Column("alive_at", sa.DateTime(), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint(
            "draft_id", "fingerprint", "request_hash", name=op.f("pk_trial_calls")
        ),
    )
