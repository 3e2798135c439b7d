"""Labels that arrive after labelling closes, as from a browser that was offline."""

from sqlalchemy.orm import Session

from blindcal.labelling.labels import Timing, answers_while_blind
from blindcal.report.models import latest_report
from blindcal.runs.models import Phase, Run
from blindcal.sampling import holdout
from blindcal.sampling.samples import sampled_ids


def labels_since_report(session: Session, run: Run) -> int:
    """How many labels a closed run's report would gain, change or lose if it were built again."""
    report = latest_report(session, run.id)
    if report is None or run.phase not in (Phase.REPORT, Phase.COMPLETED):
        return 0
    read_at = run.labels_read_at or report.created_at
    late = [
        answer.item_id
        for answer, timing in answers_while_blind(session, run.scope, run.study_id)
        if answer.saved_at > read_at and timing is not Timing.UNBLINDED and not answer.skipped
    ]
    if not late:
        return 0
    reported = holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id))
    return sum(item_id in reported for item_id in late)
