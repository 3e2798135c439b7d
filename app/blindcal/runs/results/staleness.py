"""Whether a judge's model has changed since a report."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.decisions.candidate import Candidate, of_a_member
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job, Reply
from blindcal.generation.usage import served_models_on
from blindcal.judges.base import Judge
from blindcal.messages import Message
from blindcal.runs.models import DriftCheck, Run
from blindcal.sampling.samples import in_sample


def as_it_is_now(session: Session, judge: Judge) -> Candidate:
    reply_key = judge.reply_key
    checks = select(DriftCheck).filter_by(reply_key=reply_key).where(DriftCheck.result.is_not(None))
    drift = session.scalar(checks.order_by(DriftCheck.id.desc()).limit(1))
    own = [reply_key, *([drift.job.reply_key] if drift else [])]
    newest = select(Reply.created_at, Reply.served_model).order_by(Reply.created_at.desc()).limit(1)
    latest = [row for key in own for row in session.execute(newest.filter_by(reply_key=key))]
    served = max(latest, key=lambda row: row.created_at).served_model if latest else None
    has_drifted = drift is not None and any(each.has_drifted for each in drift.findings.values())
    return Candidate(judge.name, served, has_drifted, judge.change)


def change_since_judging(session: Session, run: Run, job: Job) -> Message | None:
    """The calibration rests on the sample. Later replies may have come from another model."""
    if members := job.judge.members:
        panel = (each for each in jobs_of(session, run.id) if each.name in members)
        return of_a_member({each.name: change_since_judging(session, run, each) for each in panel})
    sampled = in_sample(run.sample_id)
    today = as_it_is_now(session, job.judge)
    return today.change_from(served_models_on(session, job, sampled))
