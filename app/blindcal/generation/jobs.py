"""Finds a run's jobs, counts their replies, and halts them."""

from sqlalchemy import ColumnElement, and_, func, select, true, update
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.generation.models import (
    Job,
    Reply,
    Status,
    StoredRequest,
)
from blindcal.messages import Message, message

BUDGET_SPENT = message("budget_spent", "The budget is spent. Raise it to continue.")
UNANSWERED = message("calls_unanswered", "{count:,} of its calls failed.")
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


def requests_at(job: Job, positions: range) -> ColumnElement[bool]:
    return and_(
        StoredRequest.job_id == job.id,
        StoredRequest.position.between(positions.start, positions.stop - 1),
    )


def replies_to_requests(job: Job) -> ColumnElement[bool]:
    """Joins a job's requests to the replies that count for it."""
    return and_(
        Reply.reply_key == job.reply_key,
        Reply.request_hash == StoredRequest.request_hash,
        Reply.sample < job.k,
        Reply.created_at <= job.replies_until if job.replies_until else true(),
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
    if job.budget is None or not ((price := job.judge.price) and price.of(1, 1)):
        return False
    panel = session.scalars(select(Job).filter_by(run_id=job.run_id))
    if sum(each.spent or 0 for each in panel) < job.budget:
        return False
    halt(session, job.id, BUDGET_SPENT)
    return True
