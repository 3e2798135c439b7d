"""Add prompt searches, and the requests that lead to their replies."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def _belongs_to(table: str, name: str, parent: str) -> sa.Column:
    key = sa.ForeignKey(f"{parent}.id", name=f"fk_{table}_{name}", ondelete="CASCADE")
    return sa.Column(name, sa.Integer(), key, nullable=False)


def upgrade() -> None:
    counts = ("max_calls", "calls_used", "writer_calls", "candidates")
    op.create_table(
        "searches",
        sa.Column("id", sa.Integer(), nullable=False),
        _belongs_to("searches", "study_id", "studies"),
        _belongs_to("searches", "run_id", "runs"),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("judge", "identity", "actor", "status")
        ),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in counts),
        sa.Column("spent", sa.Double(), nullable=False),
        sa.Column("is_finishing", sa.Boolean(), nullable=False),
        *(
            sa.Column(name, sa.Text(), nullable=True)
            for name in ("note", "output_dir", "owner", "host")
        ),
        *(sa.Column(name, sa.JSON(), nullable=True) for name in ("best_texts", "figures")),
        sa.Column("written", sa.JSON(), nullable=False),
        sa.Column("result_run_id", sa.Integer(), nullable=True),
        sa.Column("pid", sa.Integer(), nullable=True),
        sa.Column("alive_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_searches"),
    )
    op.create_table(
        "search_requests",
        _belongs_to("search_requests", "study_id", "studies"),
        sa.Column("reply_key", sa.Text(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("study_id", "reply_key", "request_hash", name="pk_search_requests"),
    )
