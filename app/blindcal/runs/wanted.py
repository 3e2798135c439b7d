"""The labels that a run asks people for."""

from sqlalchemy.orm import Session

from blindcal.runs.models import Run
from blindcal.sampling.design import labels_wanted
from blindcal.sampling.samples import sampled_ids


def wanted_by(session: Session, run: Run) -> dict[int, int]:
    """How many labels each sampled item wants."""
    human, design = run.settings.judge_calibration.human, run.settings.judge_calibration.design
    item_ids = sampled_ids(session, run.sample_id)
    return labels_wanted(item_ids, human.num_raters, human.overlap, design.seed)
