"""Add links that a group joins through, and the practice round."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    _create(
        "group_links",
        {"study_id": "studies"},
        ["token_hash"],
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("max_uses", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("is_revoked", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_index("ix_group_links_study_id", "group_links", ["study_id"])
    _create(
        "group_link_uses", {"link_id": "group_links", "user_id": "users"}, ["link_id", "user_id"]
    )
    _create(
        "practice_items",
        {"study_id": "studies"},
        ["study_id", "identity"],
        sa.Column("identity", sa.Text(), nullable=False),
        sa.Column("stored_content", sa.JSON(), nullable=False),
        sa.Column("item_key", sa.Text(), nullable=True),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("explanation", sa.Text(), nullable=False),
        sa.Column("config_entry", sa.Text(), nullable=True),
        sa.Column("is_removed", sa.Boolean(), nullable=False),
    )
    _create(
        "practice_answers",
        {"practice_item_id": "practice_items", "scheme_id": "schemes"},
        ["practice_item_id", "rater", "scheme_id"],
        sa.Column("rater", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
    )
    op.create_index("ix_practice_answers_scheme_id", "practice_answers", ["scheme_id"])


def _create(table: str, parents: dict[str, str], unique: list[str], *columns: sa.Column) -> None:
    keys = [
        sa.Column(
            name,
            sa.Integer(),
            sa.ForeignKey(f"{parent}.id", name=f"fk_{table}_{name}", ondelete="CASCADE"),
            nullable=False,
        )
        for name, parent in parents.items()
    ]
    op.create_table(
        table,
        sa.Column("id", sa.Integer(), nullable=False),
        *keys,
        *columns,
        sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
        sa.UniqueConstraint(*unique, name=f"uq_{table}_{'_'.join(unique)}"),
    )
