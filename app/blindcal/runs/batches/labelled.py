"""A batch's verdicts beside its human labels. A caller records the exposure."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.errors import InputError
from blindcal.runs.batches.flagged import NOT_JUDGED, NOTHING_LIKE_IT, waiting_ids
from blindcal.runs.batches.results import as_calibrated, calibration_of
from blindcal.runs.models import Batch
from blindcal.runs.results.evidence import gather_sample
from blindcal.sampling.samples import in_sample
from blindcal.schemes.base import Scheme
from blindcal.studies.models import DatasetItem


@dataclass(frozen=True, slots=True)
class LabelledBatchItem:
    item_id: int
    key: str
    verdict: Any
    human_label: Any
    is_mistake: bool

    def counts_against(self, scheme: Scheme, measure: str, label: str | None) -> bool:
        """Whether it is one of the errors behind that figure of the batch's result."""
        if points := scheme.ratings:
            gap = points[self.verdict] - points[self.human_label]
            return gap > 0 if measure == "rated_too_high" else gap < 0
        holds, says_so = (label in scheme.labels_in(e) for e in (self.human_label, self.verdict))
        return holds and not says_so if measure == "sensitivity" else says_so and not holds


def labelled_items(
    session: Session, batch: Batch, scheme: Scheme, judge: str
) -> list[LabelledBatchItem]:
    """Those with a verdict and a human label, unless held out or waiting for another label."""
    from blindcal.analysis.question import Question  # NumPy is slow to load

    run = batch.run
    if not run.is_judged:
        raise InputError(NOT_JUDGED)
    evidence = as_calibrated(gather_sample(session, run), calibration_of(session, batch))
    if not (facts := next((each for each in evidence.judges if each.name == judge), None)):
        raise InputError(NOTHING_LIKE_IT)
    compared = Question(evidence, scheme).compare(facts)
    rows = select(DatasetItem.key, DatasetItem.item_id).where(
        DatasetItem.dataset_id == run.dataset_id, DatasetItem.item_id.in_(in_sample(run.sample_id))
    )
    ids = {row.key: row.item_id for row in session.execute(rows)}
    waiting = waiting_ids(session, run.study_id)
    return [
        LabelledBatchItem(ids[key], key, verdict.label, gold, not is_right)
        for key, verdict, gold, is_right in zip(
            compared.keys, compared.verdicts, compared.gold, compared.right, strict=True
        )
        if ids[key] not in waiting
    ]
