"""Asks a judge again on the labelled items, to see whether it has changed."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.generation.controls import take_over_settings, wait_for_rest
from blindcal.generation.jobs import job_named
from blindcal.generation.models import AT_WORK, HELD_UP, Job, Status
from blindcal.generation.plan import Plan
from blindcal.items.record import ItemRecord
from blindcal.labelling.labels import current_labels
from blindcal.messages import message
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.models import DriftCheck, Run
from blindcal.runs.services import Services
from blindcal.sampling import holdout
from blindcal.sampling.samples import in_sample, sampled_ids
from blindcal.studies.storage import stored_items

FEWEST_CALLS = 2
"""For each item. Drift is told from noise by how often two calls at one time differ."""
STOPPED = message("drift_check_stopped", "{actor} stopped this check. Its replies so far are kept.")


def start_drift_check(services: Services, run: Run, judge: str) -> None:
    """A check that is held up carries on, with the judge's present key and address."""
    conclude_drift_checks(services)
    with services.database.write() as session:
        original = job_named(session, run.id, judge)
        live = original.judge.live()
        same = select(DriftCheck).filter_by(run_id=run.id, reply_key=original.reply_key)
        for check in session.scalars(same.where(DriftCheck.result.is_(None))).all():
            if check.job.status in HELD_UP:
                take_over_settings(session, check.job, live)
                check.job.status, check.job.problem = Status.WAITING, None
            if check.job.status in AT_WORK:
                return
        plan = Plan(run.study_id, None, _labelled_items(session, run), run.schemes)
        job = plan.add(session, live, max(original.k, FEWEST_CALLS), None, afresh=True)
        job.status = Status.WAITING
        session.add(DriftCheck(run_id=run.id, reply_key=original.reply_key, job_id=job.id))


def checks_in(session: Session, study_id: int) -> list[tuple[DriftCheck, int]]:
    """Each with the number of its run, the newest check first."""
    checks = select(DriftCheck, Run.number).join(Run).where(Run.study_id == study_id)
    return list(session.execute(checks.order_by(DriftCheck.id.desc())))


def checks_at_work(session: Session, run_id: int) -> list[Job]:
    jobs = select(Job).join(DriftCheck).where(DriftCheck.run_id == run_id, Job.status.in_(AT_WORK))
    return list(session.scalars(jobs.order_by(Job.id)))


def stop_drift_checks(services: Services, run_id: int, actor: str) -> None:
    with services.database.write() as session:
        chosen = Job.id.in_([job.id for job in checks_at_work(session, run_id)])
        at_work = update(Job).where(chosen, Job.status.in_(AT_WORK))
        session.execute(at_work.values(status=Status.PAUSED, problem=STOPPED(actor=actor)))
    wait_for_rest(services.database, chosen)


def _labelled_items(session: Session, run: Run) -> dict[int, ItemRecord]:
    wanted = {label.item_id for label in current_labels(session, run.scope)}
    wanted &= holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id))
    if not wanted:
        raise InputError(
            message(
                "drift_needs_labels",
                "A drift check uses the labelled items, and there are none yet. Label some first.",
            )
        )
    sampled = stored_items(session, run.dataset_id, in_sample(run.sample_id))
    return {item_id: item for item_id, item in sampled if item_id in wanted}
