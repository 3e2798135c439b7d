"""Brings a database up to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from app.bundled import bundled
from app.db.database import Database
from app.errors import BlindcalError

MIGRATION_LOCK = 0xB11DCA1


def migrate(database: Database) -> None:
    """Apply pending migrations. Processes that start together take turns."""
    config = Config()
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    newest, *older = (
        each.revision for each in ScriptDirectory.from_config(config).walk_revisions()
    )
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config.attributes["connection"] = session.connection()
        present = MigrationContext.configure(session.connection()).get_current_revision()
        if present == newest:
            return
        if present and present not in older:
            raise BlindcalError(
                "A newer Blindcal has used this database. Upgrade, or restore an older backup."
            )
        if present and database.is_sqlite:
            database.copy_to(Path(f"{database.path}.before-{newest}"))
        command.upgrade(config, "head")
