"""A process beside the web server writes in the short gaps between that server's saves."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from sqlalchemy import text

from blindcal.db import database as databases


def test_it_takes_the_first_gap_and_stays_a_transaction(tmp_path, monkeypatch):
    database = databases.Database(f"sqlite:///{tmp_path / 'own.sqlite'}")
    database.writes_in_gaps, naps = True, []
    with database.write() as session:
        session.execute(text("CREATE TABLE notes (note)"))

    with closing(sqlite3.connect(database.path, isolation_level=None)) as server:

        def nap(seconds):
            naps.append(seconds)
            if len(naps) == 3:
                server.execute("COMMIT")

        server.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(databases, "time", SimpleNamespace(sleep=nap))
        with database.write() as session:
            session.execute(text("INSERT INTO notes VALUES ('kept')"))
        with pytest.raises(ZeroDivisionError), database.write() as session:
            session.execute(text("INSERT INTO notes VALUES ('undone')")).rowcount / 0
        assert server.execute("SELECT note FROM notes").fetchall() == [("kept",)]

    with database.read() as session:
        patience = session.scalar(text("PRAGMA busy_timeout"))
    database.close()
    assert (len(naps), patience) == (3, 1000 * databases.LOCK_WAIT_SECONDS)
