"""Asks a judge again on the labelled items, to see whether it has changed."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.generation.jobs import job_named
from blindcal.generation.models import AT_WORK, Status
from blindcal.generation.plan import Plan
from blindcal.items.record import ItemRecord
from blindcal.labelling.labels import current_labels
from blindcal.messages import message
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


def _labelled_items(session: Session, run: Run) -> dict[int, ItemRecord]:
    wanted = {label.item_id for label in current_labels(session, run.scope)}
    wanted &= holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id))
    if not wanted:
        raise InputError(
            message(
                "drift_needs_labels",
                "A drift check asks about the labelled items, and there are none yet.",
            )
        )
    return dict(stored_items(session, run.dataset_id, wanted))
