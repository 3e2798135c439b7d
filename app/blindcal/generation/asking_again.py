"""Makes the calls whose replies cannot be read pending again. The old replies stay on record."""

from dataclasses import replace

from sqlalchemy import exists, select, tuple_, update

from blindcal.db.base import ROW_LOCK, ROWS_PER_INSERT, now
from blindcal.db.database import Database
from blindcal.errors import InputError
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import AT_WORK, Job, Reply, Status, StoredVerdict
from blindcal.generation.reading import unreadable_replies
from blindcal.messages import message

STILL_AT_WORK = message(
    "ask_again_while_at_work", "{judge} is still at work. Wait a moment, or pause it first."
)


def reopen_unreadable(database: Database, job_id: int) -> int:
    """How many calls that adds. The job must have no verdicts yet, and is left paused."""
    with database.write() as session:
        job = session.get_one(Job, job_id, with_for_update=ROW_LOCK)
        assert job.run_id
        # Once all are done, their verdicts may be being stored.
        is_through = all(each.status == Status.DONE for each in jobs_of(session, job.run_id))
        if job.busy_with or job.status in AT_WORK or is_through:
            raise InputError(STILL_AT_WORK(judge=job.name))
        if job.status == Status.DONE:
            job.status = Status.PAUSED
        settled = update(Job).filter_by(reply_key=job.reply_key, replies_until=None)
        has_verdicts = exists(select(StoredVerdict.job_id).filter_by(job_id=Job.id))
        session.execute(settled.where(has_verdicts).values(replies_until=now()))
    with database.read() as session:
        keys = [(r.request_hash, r.sample, r.attempt) for r in unreadable_replies(session, job)]
    key, reopened = tuple_(Reply.request_hash, Reply.sample, Reply.attempt), 0
    for start in range(0, len(keys), ROWS_PER_INSERT):  # so that no label waits for long
        some = keys[start : start + ROWS_PER_INSERT]
        last = update(Reply).filter_by(reply_key=job.reply_key, is_last=True)
        chosen = last.where(Reply.request_hash.in_({each[0] for each in some}), key.in_(some))
        with database.write() as session:
            current = session.get_one(Job, job_id, with_for_update=ROW_LOCK)
            count = session.connection().execute(chosen.values(is_last=False)).rowcount
            tally = current.tally
            own = min(count, tally.unreadable_votes)  # the rest were reused from other runs
            current.answered -= count
            current.tally = replace(
                tally,
                votes=tally.votes - own,
                unreadable_votes=tally.unreadable_votes - own,
                had_streak=False,
            )
        reopened += count
    return reopened
