"""Keep what a judge takes from its study's settings, and the log-probabilities of a reply."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("study_settings", sa.JSON(), nullable=True))
    op.add_column("replies", sa.Column("logprobs", sa.JSON(), nullable=True))
