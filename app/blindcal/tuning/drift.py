"""Asks a judge again on the labelled items, to see whether it has changed."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.generation.models import AT_WORK, Job, Status
from blindcal.generation.plan import Plan
from blindcal.generation.verdicts import settle, verdicts_of
from blindcal.items.record import ItemRecord
from blindcal.labelling.labels import current_labels
from blindcal.runs.models import DriftCheck, Run
from blindcal.runs.services import Services
from blindcal.sampling import holdout
from blindcal.sampling.samples import sampled_ids
from blindcal.studies.storage import stored_items


def start_drift_check(services: Services, run: Run, judge: str) -> None:
    with services.database.write() as session:
        original = job_named(session, run.id, judge)
        live = original.judge.live()
        same = select(DriftCheck).filter_by(run_id=run.id, fingerprint=original.fingerprint)
        if any(each.job.status in AT_WORK for each in session.scalars(same)):
            return
        plan = Plan(run.study_id, None, _labelled_items(session, run), run.schemes)
        job = plan.add(session, live, original.k, None, afresh=True)
        job.status = Status.WAITING
        session.add(DriftCheck(run_id=run.id, fingerprint=original.fingerprint, job_id=job.id))


def conclude_drift_checks(services: Services) -> None:
    """Those whose calls are over. An item whose calls failed is left out."""
    from blindcal.analysis.change import measure_drift  # SciPy is slow to load

    over = Job.status.in_([Status.DONE, Status.FAILED]) & (Job.answered > 0)
    with services.database.read() as session:
        checks = session.scalars(
            select(DriftCheck).join(Job).where(DriftCheck.result.is_(None), over)
        ).all()
        runs = [session.get_one(Run, each.run_id) for each in checks]
    for check, run in zip(checks, runs, strict=True):
        settle(services.database, check.job, run.schemes, run.settings.judge_calibration.pairwise)
        with services.database.write() as session:
            original = next(
                job for job in jobs_of(session, run.id) if job.fingerprint == check.fingerprint
            )
            result = {
                scheme.name: measure_drift(
                    scheme,
                    *(verdicts_of(session, job, scheme_id) for job in (original.id, check.job_id)),
                )
                for scheme_id, scheme in run.schemes.items()
            }
            session.execute(update(DriftCheck).filter_by(id=check.id).values(result=result))


def _labelled_items(session: Session, run: Run) -> dict[int, ItemRecord]:
    wanted = {label.item_id for label in current_labels(session, run.scope)}
    wanted &= holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id))
    if not wanted:
        raise InputError("A drift check asks about the labelled items, and there are none yet.")
    return dict(stored_items(session, run.dataset_id, wanted))
