"""Concludes the drift checks whose calls are over."""

from sqlalchemy import select, update

from blindcal.generation.jobs import jobs_of
from blindcal.generation.models import Job, Status
from blindcal.generation.verdicts import settle, verdicts_of
from blindcal.runs.models import DriftCheck, Run
from blindcal.runs.results.outputs import refresh_outputs
from blindcal.runs.services import Services


def conclude_drift_checks(services: Services) -> None:
    """An item whose calls failed is left out."""
    over = Job.status.in_([Status.DONE, Status.FAILED]) & (Job.answered > 0)
    with services.database.read() as session:
        checks = session.scalars(
            select(DriftCheck).join(Job).where(DriftCheck.result.is_(None), over)
        ).all()
        runs = [session.get_one(Run, each.run_id) for each in checks]
    for check, run in zip(checks, runs, strict=True):
        from blindcal.analysis.changes.drift import measure_drift  # NumPy is slow to load

        settle(services.database, check.job, run.schemes, run.settings.judge_calibration.pairwise)
        with services.database.write() as session:
            original = next(
                job for job in jobs_of(session, run.id) if job.reply_key == check.reply_key
            )
            result = {
                scheme.name: measure_drift(
                    scheme,
                    *(verdicts_of(session, job, scheme_id) for job in (original.id, check.job_id)),
                ).to_stored()
                for scheme_id, scheme in run.schemes.items()
            }
            session.execute(update(DriftCheck).filter_by(id=check.id).values(result=result))
        refresh_outputs(services, check.reply_key)
