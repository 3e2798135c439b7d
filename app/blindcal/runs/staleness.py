"""Whether a judge's model has changed since a report."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from blindcal.decisions.candidate import Candidate
from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job, Reply, Status
from blindcal.generation.usage import served_models_on
from blindcal.generation.verdicts import settle, verdicts_of
from blindcal.messages import Message
from blindcal.runs.models import DriftCheck, Run
from blindcal.runs.services import Services
from blindcal.sampling.models import SampledItem


def as_it_is_now(session: Session, name: str, fingerprint: str) -> Candidate:
    checks = (
        select(DriftCheck).filter_by(fingerprint=fingerprint).where(DriftCheck.result.is_not(None))
    )
    drift = session.scalar(checks.order_by(DriftCheck.id.desc()).limit(1))
    own = [fingerprint, *([drift.job.fingerprint] if drift else [])]
    replies = select(Reply.served_model).where(Reply.fingerprint.in_(own))
    served = session.scalar(replies.order_by(Reply.created_at.desc()).limit(1))
    has_drifted = drift is not None and any(each.has_drifted for each in drift.findings.values())
    return Candidate(name, fingerprint, served, has_drifted)


def change_since_judging(session: Session, run: Run, job: Job) -> Message | None:
    """The calibration rests on the sample. Later replies may have come from another model."""
    sampled = select(SampledItem.item_id).filter_by(sample_id=run.sample_id)
    today = as_it_is_now(session, job.name, job.fingerprint)
    return today.change_from(served_models_on(session, job, sampled))


def conclude_drift_checks(services: Services) -> None:
    """The checks whose calls are over. An item whose calls failed is left out."""
    over = Job.status.in_([Status.DONE, Status.FAILED]) & (Job.answered > 0)
    with services.database.read() as session:
        checks = session.scalars(
            select(DriftCheck).join(Job).where(DriftCheck.result.is_(None), over)
        ).all()
        runs = [session.get_one(Run, each.run_id) for each in checks]
    for check, run in zip(checks, runs, strict=True):
        from blindcal.analysis.drift import measure_drift  # SciPy is slow to load

        settle(services.database, check.job, run.schemes, run.settings.judge_calibration.pairwise)
        with services.database.write() as session:
            original = next(
                job for job in jobs_of(session, run.id) if job.fingerprint == check.fingerprint
            )
            result = {
                scheme.name: measure_drift(
                    scheme,
                    *(verdicts_of(session, job, scheme_id) for job in (original.id, check.job_id)),
                ).to_stored()
                for scheme_id, scheme in run.schemes.items()
            }
            session.execute(update(DriftCheck).filter_by(id=check.id).values(result=result))
