"""Keep the imported labels that were made beside a judge's verdict."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("label_imports", sa.Column("unblinded", sa.JSON(), nullable=True))
