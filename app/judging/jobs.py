"""The life of a job: waiting, in a round of calls, then done or failed."""

import secrets

from sqlalchemy import ColumnElement, and_, delete, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.db.base import changed, now
from app.judging.judge import Judge
from app.judging.models import Ask, Failure, Job, Reply, Status


def jobs_of(session: Session, run_id: int) -> list[Job]:
    return list(session.scalars(select(Job).filter_by(run_id=run_id).order_by(Job.id)))


def replies_to_asks(job: Job) -> ColumnElement[bool]:
    """Joins a job's asks to the replies that count for it."""
    return and_(
        Reply.fingerprint == job.fingerprint,
        Reply.request_hash == Ask.request_hash,
        Reply.sample < job.k,
    )


def last_replies_to_asks(job: Job) -> ColumnElement[bool]:
    return and_(replies_to_asks(job), Reply.is_last)


def count_answered(session: Session, job: Job) -> int:
    asks = select(func.count()).select_from(Ask).join(Reply, last_replies_to_asks(job))
    return session.scalars(asks.where(Ask.job_id == job.id, Ask.position.is_not(None))).one()


def release(session: Session, run_id: int) -> None:
    """Let workers make every call that the run still owes."""
    for job in jobs_of(session, run_id):
        if job.status in (Status.PLANNED, Status.FAILED):
            job.status = Status.WAITING if job.owed else Status.DONE
            job.problem = None


def adjust(session: Session, run_id: int, judge: Judge) -> None:
    """Take over a new key or new limits, from the job's next round."""
    job = update(Job).filter_by(
        run_id=run_id, name=judge.settings.name, fingerprint=judge.fingerprint
    )
    session.execute(job.values(settings=judge.settings.model_dump(mode="json")))


def halt(session: Session, job_id: int, problem: str) -> None:
    running = update(Job).filter_by(id=job_id, status=Status.RUNNING)
    session.execute(running.values(status=Status.FAILED, problem=problem))


def begin_round(session: Session, job_id: int) -> None:
    """Claim a waiting job, unless its judge is at work on another."""
    claim = update(Job).filter_by(id=job_id, status=Status.WAITING, busy_with=None)
    try:
        with session.begin_nested():
            if not changed(session, claim.values(busy_with=Job.fingerprint)):
                return
    except IntegrityError:
        return
    session.execute(delete(Failure).filter_by(job_id=job_id))
    job = session.get_one(Job, job_id)
    job.status = Status.RUNNING
    job.round_id = secrets.token_hex()
    job.round_began_at = now()
    job.answered = job.answered_before_round = count_answered(session, job)


def end_round(session: Session, job_id: int, round_id: str) -> None:
    busy = update(Job).filter_by(id=job_id, round_id=round_id).where(Job.busy_with.is_not(None))
    if not changed(session, busy.values(busy_with=None)):
        return
    job = session.get_one(Job, job_id)
    job.answered = count_answered(session, job)
    if not job.owed:
        job.status, job.problem = Status.DONE, None
    elif job.status == Status.RUNNING:
        job.status, job.problem = Status.FAILED, f"{job.owed:,} of its calls got no reply."
