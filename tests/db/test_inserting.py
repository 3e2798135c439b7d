from sqlalchemy import delete, select

from blindcal.db.base import ROWS_PER_INSERT, insert_new, now
from blindcal.generation.models import Reply


def test_rows_are_stored_alike_in_bulk_and_one_at_a_time(database):
    alike = {"reply_key": "k", "request_hash": "h", "finish": "complete", "created_at": now()}
    alike |= {"attempt": 0, "is_last": True, "had_schema": False}
    votes = [None, {"label": "好"}, {"label": 1}, {"label": True}, {"score": 0.0}]
    rows = [
        {"sample": at % 530, "text": f'"{at}\x00', "recorded_vote": votes[at % 5]}
        for at in range(ROWS_PER_INSERT + 40)
    ]

    def stored(steps, shared=None):
        with database.write() as session:
            session.execute(delete(Reply))
            for step in steps:
                insert_new(session, Reply, step, shared)
            columns = *Reply.__table__.columns, Reply.recorded_vote.is_(None)
            return list(map(repr, session.execute(select(*columns).order_by(Reply.sample))))

    in_bulk = stored([rows], alike)
    assert len(in_bulk) == 530
    assert in_bulk == stored([[alike | row for row in rows]])
    assert in_bulk == stored([alike | row] for row in rows)
