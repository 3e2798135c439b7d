"""What an admin can do to a run's jobs. Each is a compare-and-set, as workers act meanwhile."""

import time
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Update, case, delete, select, update
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK, now
from blindcal.db.database import Database
from blindcal.errors import InputError
from blindcal.generation.jobs import BUDGET_SPENT, UNANSWERED, jobs_of
from blindcal.generation.models import AT_WORK, HELD_UP, IDLE, Failure, Job, Status
from blindcal.judges.base import Judge
from blindcal.messages import Message, message

REST_SECONDS = 5

Objections = Mapping[int, Message]
"""By job id, why it must stay paused."""


def release(
    session: Session, run_id: int, objections: Objections, job_id: int | None = None
) -> None:
    """Let workers make every call that is still pending."""
    status = case((Job.answered < Job.calls, Status.WAITING.value), else_=Status.DONE.value)
    idle = _jobs(run_id, IDLE, job_id)
    session.execute(idle.where(Job.id.not_in(objections)).values(status=status, problem=None))
    for objected_to, problem in objections.items():
        session.execute(
            idle.filter_by(id=objected_to).values(status=Status.PAUSED, problem=problem)
        )
    # If a stopped command left this round behind, its silence is not the judge's fault.
    left = _jobs(run_id, [Status.RUNNING], job_id)
    session.execute(left.values(silent_since=now(), last_fault=None, retry_at=None))


def resume(
    session: Session, run_id: int, objections: Objections, job_id: int | None = None
) -> None:
    if any(job.problem == BUDGET_SPENT for job in jobs_of(session, run_id)):
        raise InputError(
            message(
                "resume_over_budget", "The budget is spent. Raise it under “Keys and limits” first."
            )
        )
    release(session, run_id, objections, job_id)


def pause(session: Session, run_id: int, job_id: int | None = None) -> None:
    session.execute(_jobs(run_id, AT_WORK, job_id).values(status=Status.PAUSED))


def withdraw(session: Session, run_id: int) -> None:
    """Back to before the start, dropped judges included. Their replies are kept."""
    statuses = session.scalars(
        select(Job.status).filter_by(run_id=run_id).with_for_update(**ROW_LOCK)
    )
    if set(statuses) <= {Status.DONE, Status.DROPPED}:  # their verdicts may be stored already
        raise InputError(
            message(
                "cancel_too_late",
                "The judges have just finished, so there is nothing left to cancel.",
            )
        )
    session.execute(_jobs(run_id, list(Status)).values(status=Status.PLANNED, problem=None))


def drop(session: Session, run_id: int, job_id: int) -> None:
    """Its juries go with it: with other members, they would be other juries."""
    panel = jobs_of(session, run_id)
    if not any(job.id != job_id and not job.judge.members for job in panel):
        raise InputError(
            message(
                "drop_last_judge",
                "This is the run's only judge, so it cannot be dropped. Cancel the run instead.",
            )
        )
    unfinished = _jobs(run_id, (*AT_WORK, *HELD_UP), job_id)
    name = session.scalar(unfinished.values(status=Status.DROPPED).returning(Job.name))
    juries = [job.id for job in panel if name in job.judge.members]
    session.execute(update(Job).where(Job.id.in_(juries)).values(status=Status.DROPPED))


def finish_unasked(session: Session, run_id: int) -> None:
    """Treat the judges that are not at work as finished, with the replies that they have."""
    session.execute(_jobs(run_id, IDLE).values(status=Status.DONE, problem=None))


def waive(session: Session, run_id: int) -> None:
    """Treat the paused judges as finished. Their missing calls stay missing."""
    for job in jobs_of(session, run_id):
        if job.status in HELD_UP and not job.answered:
            raise InputError(
                message(
                    "waive_without_replies",
                    "{judge} has given no replies, so the run cannot continue with it. "
                    "Fix this judge, or drop it.",
                    judge=job.name,
                )
            )
    session.execute(_jobs(run_id, HELD_UP).values(status=Status.DONE, problem=None))


def adjust(session: Session, run_id: int, judges: Sequence[Judge], budget: float | None) -> None:
    """Take over new keys and limits. A judge at work begins a new round if its own changed."""
    session.execute(update(Job).filter_by(run_id=run_id).values(budget=budget))
    session.execute(update(Job).filter_by(run_id=run_id, problem=BUDGET_SPENT).values(problem=None))
    by_name = {judge.name: judge for judge in judges}
    for job in session.scalars(
        select(Job).filter_by(run_id=run_id).where(Job.name.in_(by_name))
    ).all():
        take_over_settings(session, job, by_name[job.name])


def take_over_settings(session: Session, job: Job, judge: Judge) -> None:
    before, settings = job.judge.stored_settings(), judge.stored_settings()
    if before != settings:
        own = update(Job).filter_by(id=job.id)
        session.execute(own.values(settings=settings))
        session.execute(own.filter_by(status=Status.RUNNING).values(status=Status.WAITING))
        if (before or {}) | {"price": None} != (settings or {}) | {"price": None}:
            _forget_failures(session, job.id)


def _forget_failures(session: Session, job_id: int) -> None:
    """They were made with settings that are gone. Any other problem still holds."""
    if job := session.scalar(select(Job).filter_by(id=job_id).where(Job.status.in_(IDLE))):
        causes = set(session.scalars(select(Failure.message).filter_by(job_id=job_id).distinct()))
        if job.problem and (job.problem in causes or job.problem.code == UNANSWERED.code):
            job.problem = None
        session.execute(delete(Failure).filter_by(job_id=job_id))


def wait_for_rest(database: Database, chosen: ColumnElement[bool]) -> None:
    """Give a worker a moment to end the calls of jobs that were just stopped."""
    deadline = time.monotonic() + REST_SECONDS
    while time.monotonic() < deadline:
        with database.read() as session:
            if not session.scalar(
                select(Job.id).where(chosen, Job.busy_with.is_not(None)).limit(1)
            ):
                return
        time.sleep(0.1)


def _jobs(run_id: int, statuses: Collection[Status], job_id: int | None = None) -> Update:
    chosen = update(Job).filter_by(run_id=run_id).where(Job.status.in_(statuses))
    return chosen if job_id is None else chosen.filter_by(id=job_id)
