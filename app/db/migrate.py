"""Brings a database up to the current schema."""

from alembic import command
from alembic.config import Config
from sqlalchemy import func, select

from app.bundled import bundled
from app.db.database import Database

MIGRATION_LOCK = 0xB11DCA1


def migrate(database: Database) -> None:
    """Apply pending migrations. Processes that start together take turns."""
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config = Config(attributes={"connection": session.connection()})
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        command.upgrade(config, "head")
