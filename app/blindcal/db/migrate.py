"""Brings a database up to the current schema."""

from pathlib import Path

from sqlalchemy import Connection, func, inspect, select, text

from blindcal.bundled import bundled
from blindcal.db.database import Database
from blindcal.errors import BlindcalError
from blindcal.messages import message

MIGRATION_LOCK = 0xB11DCA1


def migrate(database: Database) -> None:
    """Apply pending migrations. Processes that start together take turns."""
    # Each file's name begins with its revision, so an ordinary start need not load Alembic.
    *older, newest = sorted(path.name[:4] for path in bundled("migrations").glob("versions/*.py"))
    with database.write() as session:
        if not database.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        present = _revision(session.connection())
        if present == newest:
            return
        if present is None and database.is_sqlite and _create(session.connection()) == newest:
            return
        if present and present not in older:
            raise BlindcalError(
                message(
                    "database_too_new",
                    "A newer Blindcal has used this database. Upgrade, or restore an older backup.",
                )
            )
        if present and database.is_sqlite:
            database.copy_to(Path(f"{database.path}.before-{newest}"))
        _upgrade(session.connection())


def _revision(connection: Connection) -> str | None:
    is_known = inspect(connection).has_table("alembic_version")
    return connection.scalar(text("SELECT version_num FROM alembic_version")) if is_known else None


def _create(connection: Connection) -> str | None:
    """What the migrations make of an empty SQLite database, in a twentieth of their time."""
    script = (bundled("migrations") / "new_sqlite.sql").read_text(encoding="utf-8")
    for statement in script.split(";\n"):
        connection.exec_driver_sql(statement)
    return _revision(connection)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
