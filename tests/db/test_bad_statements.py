"""A statement that the database refuses is not blamed on a disk or a lock."""

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from blindcal.db import database as databases
from blindcal.db.database import explain, patiently


@pytest.fixture
def run(database):
    if not database.is_sqlite:
        pytest.skip("Only SQLite raises one class for these errors and for a full disk")

    def statements(*all_sql):
        with database.write() as session:
            for sql in all_sql:
                session.execute(text(sql))

    return statements


def explained(run, *all_sql):
    with pytest.raises(OperationalError) as raised:
        run(*all_sql)
    return str(explain(raised.value))


@pytest.mark.parametrize("sql", ["SELEC 1", "SELECT * FROM absent"])
def test_only_a_full_disk_is_called_one(run, sql):
    said = explained(run, sql)
    assert "a bug in Blindcal" in said and "disk" not in said
    full = explained(run, "PRAGMA max_page_count=1", "CREATE TABLE t AS SELECT zeroblob(9000000)")
    assert "Check that its disk has room" in full and "bug" not in full


def test_it_is_not_waited_out(run, monkeypatch):
    monkeypatch.setattr(databases, "RETRY_SECONDS", 0)
    tries = iter(["SELEC 1", "SELECT 1"])
    with pytest.raises(OperationalError, match="syntax error"):
        patiently(lambda: run(next(tries)))


def test_a_page_sends_its_reader_to_the_log(run, app, sign_in, caplog):
    admin, app.testing = sign_in("admin"), False
    run("ALTER TABLE drafts RENAME TO elsewhere")
    response = admin.get("/")
    assert (response.status_code, "log has the details" in response.text) == (500, True)
    assert "no such table: drafts" in caplog.text
