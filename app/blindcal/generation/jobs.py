"""The life of a job: waiting, in a round of calls, then done or failed."""

import secrets

from sqlalchemy import ColumnElement, and_, delete, func, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from blindcal.db.base import changed, now
from blindcal.errors import InputError
from blindcal.generation.models import (
    AT_WORK,
    HELD_UP,
    Failure,
    Job,
    Reply,
    Share,
    Status,
    StoredRequest,
)
from blindcal.messages import Message, message

BUDGET_SPENT = message("budget_spent", "The budget is spent. Raise it to go on.")
UNANSWERED = message("calls_unanswered", "{count:,} of its calls got no reply.")
PROMPT_CHANGED = message(
    "prompt_changed_by_upgrade", "An upgrade changed this judge's prompt. Start a new run."
)


def jobs_of(session: Session, run_id: int) -> list[Job]:
    """The run's judges, less those that were dropped."""
    kept = select(Job).filter_by(run_id=run_id).where(Job.status != Status.DROPPED)
    return list(session.scalars(kept.order_by(Job.id)))


def job_named(session: Session, run_id: int, name: str) -> Job:
    job = next((job for job in jobs_of(session, run_id) if job.name == name), None)
    if job is None:
        raise InputError(
            message("run_lacks_judge", "This run has no judge named “{name}”.", name=name)
        )
    return job


def dropped_jobs_of(session: Session, run_id: int) -> list[Job]:
    dropped = select(Job).filter_by(run_id=run_id, status=Status.DROPPED)
    return list(session.scalars(dropped.order_by(Job.id)))


def replies_to_requests(job: Job) -> ColumnElement[bool]:
    """Joins a job's requests to the replies that count for it."""
    return and_(
        Reply.fingerprint == job.fingerprint,
        Reply.request_hash == StoredRequest.request_hash,
        Reply.sample < job.k,
    )


def last_replies_to_requests(job: Job) -> ColumnElement[bool]:
    return and_(replies_to_requests(job), Reply.is_last)


def count_answered(session: Session, job: Job) -> int:
    requests = (
        select(func.count()).select_from(StoredRequest).join(Reply, last_replies_to_requests(job))
    )
    return session.scalars(
        requests.where(StoredRequest.job_id == job.id, StoredRequest.position.is_not(None))
    ).one()


def halt(session: Session, job_id: int, problem: Message) -> None:
    running = update(Job).filter_by(id=job_id, status=Status.RUNNING)
    session.execute(running.values(status=Status.PAUSED, problem=problem))


def halt_if_over_budget(session: Session, job: Job) -> bool:
    price = job.judge.price
    if job.budget is None or not (price and price.of(1, 1)):
        return False
    panel = session.scalars(select(Job).filter_by(run_id=job.run_id))
    if sum(each.spent or 0 for each in panel) < job.budget:
        return False
    halt(session, job.id, BUDGET_SPENT)
    return True


def begin_round(session: Session, job_id: int) -> Job | None:
    """Claim a waiting job, unless its judge is at work on another."""
    claim = update(Job).filter_by(id=job_id, status=Status.WAITING, busy_with=None)
    try:
        with session.begin_nested():
            if not changed(session, claim.values(busy_with=Job.fingerprint)):
                return None
    except IntegrityError:
        return None
    session.execute(delete(Failure).filter_by(job_id=job_id))
    job = session.get_one(Job, job_id)
    job.status = Status.RUNNING
    job.round_id = secrets.token_hex()
    job.round_began_at = job.silent_since = now()
    job.last_fault = job.retry_at = None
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
        job.status, job.problem = Status.DONE, None
    elif job.status != Status.RUNNING:
        return
    elif job.pending > failed and job.answered > job.answered_before_round:
        job.status = Status.WAITING  # a batch was lost before it had tried its calls
    else:
        job.status, job.problem = Status.FAILED, UNANSWERED(count=job.pending)
