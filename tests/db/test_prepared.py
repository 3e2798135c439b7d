"""A prepared statement does what SQLAlchemy would do with it."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import bindparam, event, select, update
from sqlalchemy.exc import DBAPIError, IntegrityError

from blindcal.db.base import insert_new, insert_one_new
from blindcal.db.prepared import Prepared
from blindcal.generation.models import Reply
from blindcal.labelling.models import Label
from blindcal.labelling.wall import restricted

NOON = datetime(2026, 1, 1, 12, 0, 0, 5, timezone(timedelta(hours=8)))
VALUES = [None, "好'; --", 1, True, 0.0, "1", ["a", "b"], [{"start": 0, "end": 2}]]


def label(run, at, **changes):
    row = {"item_id": run.item_ids["i0"], "scheme_id": 1, "rater": "Ann", "answered_at": at + 1}
    row |= {"value": VALUES[at], "skipped": at == 0, "note": "?", "seconds": at / 2 or None}
    return row | {"created_at": NOON + timedelta(hours=at)} | changes


def test_it_writes_and_reads_the_same_values(make_run, database):
    run = make_run()
    since = select(Label.value, Label.value.is_(None), Label.skipped, Label.note, Label.seconds)
    since = since.add_columns(Label.created_at).order_by(Label.id)
    since = since.where(Label.rater == bindparam("who"), Label.created_at >= bindparam("at"))
    with database.write() as session:
        for at in [*range(len(VALUES)), 0]:
            insert_one_new(session, Label, **label(run, at))
            insert_new(session, Label, [label(run, at, rater="Bo")])
        for moment, count in [(NOON, len(VALUES)), (NOON.astimezone(UTC) + timedelta(hours=5), 3)]:
            expected = session.execute(since, {"who": "Bo", "at": moment}).all()
            found = Prepared(since).rows(session, who="Ann", at=moment)
            assert len(found) == count
            assert [repr(tuple(row)) for row in found] == [repr(tuple(row)) for row in expected]


def test_it_sets_the_columns_of_each_call_and_is_rolled_back(make_run, database):
    run, change = make_run(), Prepared(update(Label).returning(Label.note, Label.value))
    with database.write() as session:
        insert_one_new(session, Label, **label(run, 1))
    with database.read() as session:
        assert change.rows(session, note="new")[0].note == "new"
        assert list(map(tuple, change.rows(session, value=[2]))) == [("new", [2])]
    with database.read() as session:
        assert Prepared(select(Label.note)).scalar(session) == "?"
        assert Prepared(select(Label.note).filter_by(rater="Bo")).scalar(session) is None


def test_its_error_does_not_hold_the_values(make_run, database):
    row = label(make_run(), 1, scheme_id=99, note="private")
    with pytest.raises(IntegrityError) as raised, database.write() as session:
        insert_one_new(session, Label, **row)
    assert "private" not in str(raised.value)


def test_the_wall_refuses_it(database):
    walled = restricted(database)
    with pytest.raises(DBAPIError, match=r"prohibited|permission denied"), walled.read() as session:
        Prepared(select(Reply.text)).rows(session)
    walled.close()


def test_whoever_traces_statements_sees_it(database):
    seen = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: seen.append(call[2]))
    with database.read() as session:
        Prepared(select(Label.note)).rows(session)
    assert "FROM labels" in seen[-1]
