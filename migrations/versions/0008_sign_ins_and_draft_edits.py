"""Record sign-ins on the server. Let a draft know its last editor, and keep what it set aside."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("users", sa.Column("sign_ins", sa.JSON(), nullable=False, server_default="{}"))
    # Cookies that are already out carry no id. They work until their owner signs out of one.
    users = sa.table("users", sa.column("sign_ins", sa.JSON))
    op.execute(sa.update(users).values(sign_ins={"": time.time()}))
    op.add_column("drafts", sa.Column("set_aside", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("drafts", sa.Column("autosaved_by", sa.Text(), nullable=True))
