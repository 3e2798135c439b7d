"""Whether a run can safely reuse a judge's stored replies."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import IDLE, Job
from blindcal.generation.reading import unreadable_at_the_end
from blindcal.generation.usage import usage_of
from blindcal.messages import Message, message
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.models import DriftCheck
from blindcal.runs.results.staleness import as_it_is_now
from blindcal.runs.services import Services

WOULD_MIX = message(
    "replies_would_mix",
    "The model behind {judge} has changed, so new replies would be mixed with those of the old "
    "model. {change} Press Recalibrate on the study's page, or raise the judge's revision in the "
    "config, and continue from that run.",
)


def objections_to(services: Services, run_id: int) -> dict[int, Message]:
    """By job id, for the jobs that starting or resuming the run would release."""
    with services.database.read() as session:
        idle = [
            job for job in jobs_of(session, run_id) if job.status in IDLE and job.judge.makes_calls
        ]
        is_due = session.scalar(select(DriftCheck.id).where(DriftCheck.result.is_(None)).limit(1))
    if idle and is_due:  # concluding loads NumPy, which most starts can do without
        conclude_drift_checks(services)
    with services.database.read() as session:
        return {job.id: problem for job in idle if (problem := _objection(session, job))}


def _objection(session: Session, job: Job) -> Message | None:
    return would_mix(session, job) if job.pending else unreadable_at_the_end(session, job)


def would_mix(session: Session, job: Job) -> Message | None:
    """Why new replies must not join those that the job has, if its model is known to differ."""
    usage = usage_of(session, job)
    if not usage.first_reply_at:
        return None
    change = as_it_is_now(session, job.judge).change_from(usage.served_models)
    return change and WOULD_MIX(judge=job.name, change=change)
