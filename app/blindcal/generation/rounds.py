"""A job's rounds. Each tries every call that is still pending."""

import secrets

from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from blindcal.db.base import changed, now
from blindcal.generation.jobs import UNANSWERED, count_answered, halt_if_over_budget
from blindcal.generation.models import AT_WORK, HELD_UP, Failure, Job, Share, Status
from blindcal.generation.reading import accept_readable_first_attempts, unreadable_at_the_end
from blindcal.generation.trial_calls import is_being_tried


def begin_round(session: Session, job_id: int) -> Job | None:
    """Claim a waiting job, unless its judge is at work on another or on a draft's trial."""
    reply_key = session.scalar(select(Job.reply_key).filter_by(id=job_id))
    if reply_key and is_being_tried(session, reply_key):
        return None
    claim = update(Job).filter_by(id=job_id, status=Status.WAITING, busy_with=None)
    try:
        with session.begin_nested():
            if not changed(session, claim.values(busy_with=Job.reply_key)):
                return None
    except IntegrityError:
        return None
    session.execute(delete(Failure).filter_by(job_id=job_id))
    job = session.get_one(Job, job_id)
    job.status = Status.RUNNING
    job.round_id = secrets.token_hex()
    job.round_began_at = job.silent_since = now()
    job.last_fault = job.retry_at = None
    accept_readable_first_attempts(session, job)
    job.answered = job.answered_before_round = count_answered(session, job)
    halt_if_over_budget(session, job)
    return job


def end_round(session: Session, job_id: int, round_id: str) -> None:
    busy = update(Job).filter_by(id=job_id, round_id=round_id).where(Job.busy_with.is_not(None))
    if not changed(session, busy.values(busy_with=None)):
        return
    job = session.get_one(Job, job_id)
    job.answered = count_answered(session, job)
    session.execute(delete(Share).filter_by(round_id=round_id))
    failed = session.scalars(select(func.count()).where(Failure.job_id == job_id)).one()
    if not job.pending and job.status in (*AT_WORK, *HELD_UP):
        job.problem = unreadable_at_the_end(session, job)
        job.status = Status.PAUSED if job.problem else Status.DONE
    elif job.status != Status.RUNNING:
        return
    elif job.pending > failed and job.answered > job.answered_before_round:
        job.status = Status.WAITING  # a batch was lost before it had tried its calls
    else:
        job.status, job.problem = Status.FAILED, UNANSWERED(count=job.pending)
