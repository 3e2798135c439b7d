"""A database that is full or locked says so, and loses nothing."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from blindcal.bundled import bundled
from blindcal.cli import main
from blindcal.db import database as module
from blindcal.db import migrate as migration
from tests.support.studies import make_items


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(module, "LOCK_WAIT_SECONDS", 0.05)


def test_a_label_that_meets_a_lock_is_not_acknowledged_and_can_be_resent(
    make_run, sign_in, database
):
    run, person = make_run(), sign_in("annotator")
    body = {"answers": [{"item": run.item_ids["i0"], "values": {1: "positive"}, "answered_at": 1}]}
    with closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        refused = person.post("/annotate/1/answers", json=body)
    assert (refused.status_code, "Nothing saved is lost" in refused.json["error"]) == (503, True)
    assert person.post("/annotate/1/answers", json=body).json["done"] == 1


def test_a_full_disk_is_named_and_nothing_is_half_imported(services, write_config, monkeypatch):
    def fill_up(connection, _record):
        prepare(connection, _record)
        connection.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size

    prepare, config = module._prepare_sqlite, write_config(items=make_items(2000))
    with monkeypatch.context() as patch:
        patch.setattr(module, "_prepare_sqlite", fill_up)
        result = CliRunner().invoke(main, ["run", str(config)])
    assert (result.exit_code, "disk is full" in result.output) == (1, True)
    with closing(sqlite3.connect(services.database.path)) as connection:
        assert connection.execute("SELECT count(*) FROM studies").fetchone() == (0,)


def test_an_upgrade_copies_the_database_first(database, tmp_path, monkeypatch):
    folder = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    newest = max(path.name[:4] for path in folder.glob("versions/0*.py"))
    source = f"revision, down_revision = '9999', '{newest}'\ndef upgrade(): pass\n"
    (folder / "versions" / "9999_next.py").write_text(source)
    monkeypatch.setattr(migration, "bundled", lambda _: folder)
    migration.migrate(database)
    with closing(sqlite3.connect(f"{database.path}.before-9999")) as copy:
        assert copy.execute("SELECT * FROM alembic_version").fetchall() == [(newest,)]
