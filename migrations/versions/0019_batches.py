"""Add batches: later items that a calibrated judge labels."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column(
        "runs", sa.Column("is_batch", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    parents = {"study_id": "studies", "run_id": "runs", "calibration_id": "runs"}
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), nullable=False),
        *(
            sa.Column(
                name,
                sa.Integer(),
                sa.ForeignKey(f"{parent}.id", name=f"fk_batches_{name}", ondelete="CASCADE"),
                nullable=False,
            )
            for name, parent in parents.items()
        ),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("label_budget", sa.Integer(), nullable=False),
        sa.Column("stored_result", sa.JSON(), nullable=True),
        sa.Column("changes", sa.JSON(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_batches"),
        sa.UniqueConstraint("study_id", "name", name="uq_batches_study_id_name"),
        sa.UniqueConstraint("run_id", name="uq_batches_run_id"),
    )
    op.create_index("ix_batches_calibration_id", "batches", ["calibration_id"])
    op.create_index("ix_replies_newest", "replies", ["fingerprint", "created_at"])
