"""Find an item by its id in the data, without reading the whole data set."""

from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.create_index("ix_dataset_items_key", "dataset_items", ["key"])
