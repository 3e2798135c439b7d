"""Stores the results of a few calls, in one transaction."""

from sqlalchemy import update

from blindcal.db.base import insert_new, now
from blindcal.db.database import Database
from blindcal.generation.caller import Caller, CallOutcome
from blindcal.generation.jobs import halt, halt_if_over_budget
from blindcal.generation.models import Failure, Job, Reply
from blindcal.generation.reading import is_about_reading
from blindcal.judges.faults import CallError


def save_outcomes(
    database: Database, job: Job, caller: Caller, outcomes: list[CallOutcome]
) -> None:
    with database.write() as session:
        # Updating the job first locks it, so the workers' tallies add up.
        lock = update(Job).filter_by(id=job.id).values(answered=Job.answered).returning(Job)
        current = session.scalars(lock).one()
        tally, replies, failures = current.tally, [], []
        for outcome in outcomes:
            call, result = outcome.call, outcome.result
            key = {"request_hash": call.request.request_hash, "sample": call.sample}
            if isinstance(result, CallError):
                failures.append(key | {"job_id": job.id, "message": result.message})
                continue
            replies.append(reply_row(job.reply_key, caller, outcome))
            tally.count(call.request, result, outcome.unreadable)
            tally.votes += outcome.is_last
            tally.unreadable_votes += outcome.is_last and bool(outcome.unreadable)
            current.answered += outcome.is_last
        tally.had_streak |= is_about_reading(caller.problem)
        current.tally = tally
        if replies:
            current.silent_since, current.last_fault = now(), None
        insert_new(session, Reply, replies)
        insert_new(session, Failure, failures)
        if caller.problem:
            halt(session, job.id, caller.problem)
        elif halt_if_over_budget(session, current):
            caller.pause()


def reply_row(reply_key: str, caller: Caller, outcome: CallOutcome) -> dict[str, object]:
    return vars(outcome.result) | {
        "reply_key": reply_key,
        "request_hash": outcome.call.request.request_hash,
        "sample": outcome.call.sample,
        "attempt": outcome.call.attempt,
        "is_last": outcome.is_last,
        "after_move": caller.judge.has_moved,
        "seconds": outcome.seconds,
    }
