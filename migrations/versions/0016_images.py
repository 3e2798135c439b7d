"""Store the images of items."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.create_table(
        "images",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("study_id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("hash", "study_id", name="pk_images"),
        sa.ForeignKeyConstraint(
            ["study_id"], ["studies.id"], name="fk_images_study_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name="fk_images_dataset_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_images_study_id", "images", ["study_id"])
    op.create_index("ix_images_dataset_id", "images", ["dataset_id"])
