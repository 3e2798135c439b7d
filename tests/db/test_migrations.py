"""After adding a migration: python -m tests.db.test_migrations"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from blindcal.bundled import bundled
from blindcal.db import migrate as migration
from blindcal.db.base import Base
from blindcal.db.database import Database

HEADING = "-- What the migrations make. Written by `python -m tests.db.test_migrations`.\n"


def statements_of(path):
    """Every table, index and row. Alembic writes a rebuilt table's constraints in any order."""
    with closing(sqlite3.connect(path)) as connection:
        # In the order of creation, which breaks the query planner's ties.
        made = connection.execute("SELECT sql FROM sqlite_master ORDER BY rowid")
        schema = [sql for (sql,) in made if sql and "sqlite_sequence" not in sql]
        rows = [each.rstrip(";") for each in connection.iterdump() if each.startswith("INSERT")]
    return [sql.replace(" \n", "\n") for sql in schema] + rows


def comparable(statements):
    def parts(statement):
        lines = [line.strip(",\t ") for line in statement.splitlines()]
        constraints = [line for line in lines if line.startswith("CONSTRAINT")]
        return [line for line in lines if line not in constraints], sorted(constraints)

    return sorted(map(parts, statements))


def by_every_migration(folder):
    with closing(Database(f"sqlite:///{folder}/migrated")) as database, database.write() as session:
        migration._upgrade(session.connection())
    return statements_of(database.path)


def new_database(folder):
    with closing(Database(f"sqlite:///{folder}/new")) as database:
        migration.migrate(database)
    return statements_of(database.path)


def test_the_migrations_give_exactly_the_models_schema(database, app):
    with database.read() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []


def test_a_new_sqlite_database_needs_no_migration_and_equals_a_migrated_one(tmp_path, monkeypatch):
    migrated = by_every_migration(tmp_path)
    monkeypatch.setattr(migration, "_upgrade", lambda _: None)
    assert comparable(new_database(tmp_path)) == comparable(migrated), __doc__


def test_a_migration_that_the_script_lacks_is_applied_after_it(tmp_path, monkeypatch):
    folder = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    newest = max(path.name[:4] for path in folder.glob("versions/0*.py"))
    source = f"revision, down_revision = '9999', '{newest}'\ndef upgrade(): pass\n"
    (folder / "versions" / "9999_next.py").write_text(source)
    monkeypatch.setattr(migration, "bundled", lambda _: folder)
    assert new_database(tmp_path)[-1] == """INSERT INTO "alembic_version" VALUES('9999')"""


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        script = "".join(f"{each};\n" for each in by_every_migration(Path(name)))
    (bundled("migrations") / "new_sqlite.sql").write_text(HEADING + script)
