"""Which of a run's items no sample holds, and which its judges are not asked about."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.runs.models import Run
from blindcal.sampling.practice import sampled_in
from blindcal.sampling.samples import sampled_ids
from blindcal.studies.models import DatasetItem


def has_unused_items(session: Session, run: Run) -> bool:
    """Whether some item is in none of the study's samples, so that a fresh sample can draw it."""
    unused = select(DatasetItem.item_id).where(
        DatasetItem.dataset_id == run.dataset_id,
        DatasetItem.item_id.not_in(sampled_in(run.study_id)),
    )
    return session.scalar(unused.limit(1)) is not None


def unjudged_items(session: Session, run: Run) -> int:
    """How many items the live judges of this run are not asked about."""
    calibration = run.settings.judge_calibration
    if not (calibration.sample_only and calibration.models):
        return 0
    return run.dataset.size - len(sampled_ids(session, run.sample_id))
