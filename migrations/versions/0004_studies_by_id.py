"""Let studies share a name. What finds a study again is its origin, or the id in a draft."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# Only commands set an output folder, and only the browser and the API act as a user.
RAN_A_CONFIG = """
    SELECT study_id FROM runs WHERE output_dir IS NOT NULL OR id IN (
        SELECT run_id FROM transitions
        WHERE phase = 'SETUP' AND actor NOT IN (SELECT name FROM users)
    )
"""


def upgrade() -> None:
    # SQLite drops a constraint only with its table, which would delete all that refers to it.
    # So the unique column becomes the origin, and the name moves to a new one.
    op.execute("ALTER TABLE studies RENAME COLUMN name TO origin")
    op.add_column("studies", sa.Column("name", sa.Text(), nullable=False, server_default=""))
    studies = sa.table("studies", *(sa.column(c, sa.Text) for c in ("origin", "name", "canary")))
    op.execute(sa.update(studies).values(name=studies.c.origin, origin=studies.c.canary))
    op.execute(f"UPDATE studies SET origin = 'config:' || name WHERE id IN ({RAN_A_CONFIG})")
    op.add_column("drafts", sa.Column("study_id", sa.Integer(), nullable=True))
    _give_drafts_their_studies()


def _give_drafts_their_studies() -> None:
    """A draft came from a run if it has that run's name, and its files or its output folder."""
    connection = op.get_bind()
    shared = ("id", "study_id", "output_dir")
    drafts = sa.table("drafts", *map(sa.column, shared), sa.column("settings", sa.JSON))
    runs = sa.table("runs", *map(sa.column, shared), sa.column("stored_settings", sa.JSON))
    known = connection.execute(sa.select(runs)).all()
    for draft in connection.execute(sa.select(drafts)).all():
        if run := next((run for run in known if _came_from(draft, run)), None):
            own = sa.update(drafts).where(drafts.c.id == draft.id)
            connection.execute(own.values(study_id=run.study_id))


def _came_from(draft: sa.Row, run: sa.Row) -> bool:
    def same(key: str) -> bool:
        return draft.settings.get(key) == run.stored_settings[key]

    return same("annotation_task_name") and (same("data_files") or draft.output_dir is not None)
