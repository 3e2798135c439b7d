"""The labels that a run asks people for, and in which order."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.sampling.design import labels_wanted
from blindcal.sampling.models import Sample
from blindcal.sampling.order import Drawn, waves_of
from blindcal.sampling.samples import in_sample, sampled_ids, strata_by_item
from blindcal.studies.models import DatasetItem


def wanted_by(session: Session, run: Run) -> dict[int, int]:
    """How many labels each sampled item wants."""
    human, design = run.settings.judge_calibration.human, run.settings.judge_calibration.design
    item_ids = sampled_ids(session, run.sample_id)
    return labels_wanted(item_ids, human.num_raters, human.overlap, design.seed)


def stops_early(session: Session, run: Run) -> bool:
    design = run.settings.judge_calibration.design
    return design.stops_early(session.get_one(Sample, run.sample_id).strategy)


def waves_by_item(session: Session, run: Run) -> dict[int, int]:
    """With early stopping, the wave of each sampled item, counted from 0.

    Held-out items are part of no look. They join the first wave, so a stop leaves none unlabelled.
    """
    sample = session.get_one(Sample, run.sample_id)
    strata, column = strata_by_item(session, sample.id), run.settings.item_properties.group_key
    sampled = in_sample(sample.id)
    rows = select(DatasetItem.item_id, DatasetItem.key, DatasetItem.fields).where(
        DatasetItem.dataset_id == run.dataset_id, DatasetItem.item_id.in_(sampled)
    )
    drawn = {
        item_id: Drawn(key, strata[item_id], fields[column] if column else "")
        for item_id, key, fields in session.execute(rows)
    }
    waves = waves_of(
        holdout.open_items(session, run.study_id, drawn).values(),
        run.settings.judge_calibration.design.seed,
        by_verdict=bool(sample.stratified_on),
    )
    numbers = {key: number for number, wave in enumerate(waves) for key in wave.keys}
    return {item_id: numbers.get(each.key, 0) for item_id, each in drawn.items()}
