"""Labels that arrive after labelling closes, as from a browser that was offline."""

from sqlalchemy.orm import Session

from blindcal.labelling.disputes import doubted_labels
from blindcal.labelling.labels import Timing, answers_while_blind
from blindcal.report.models import latest_report
from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.sampling.samples import sampled_ids


def labels_since_report(session: Session, run: Run) -> int:
    """How many labels a closed run's report would gain, change or lose if it were built again."""
    report = latest_report(session, run.id)
    if report is None or not run.is_closed:
        return 0
    read_at = run.labels_read_at or report.created_at
    late = [
        answer.item_id
        for answer, timing in answers_while_blind(session, run.scope, run.study_id)
        if answer.saved_at > read_at and timing is not Timing.UNBLINDED and not answer.skipped
    ]
    return _count_reported(session, run, late) + doubts_decided_since_report(session, run)


def doubts_decided_since_report(session: Session, run: Run) -> int:
    doubted = doubted_labels(session, run.scope)
    if not doubted or (report := latest_report(session, run.id)) is None:
        return 0
    read_at = run.labels_read_at or report.created_at
    late = [
        item_id
        for (item_id, _), each in doubted.items()
        if (decided := each.decision or each.unblinded) and decided.created_at > read_at
    ]
    return _count_reported(session, run, late)


def _count_reported(session: Session, run: Run, item_ids: list[int]) -> int:
    if not item_ids:
        return 0
    reported = holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id))
    return sum(item_id in reported for item_id in item_ids)
