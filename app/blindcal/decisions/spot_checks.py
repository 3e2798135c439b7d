"""A spot check is a batch with another kind of sample, so its report gives a batch's result."""

from datetime import datetime

from blindcal.analysis.batches.rates import label_to_flag
from blindcal.analysis.batches.result import BatchJudge, BatchQuestion, BatchResult, CarryOver
from blindcal.config.settings import Settings
from blindcal.decisions.results import JudgeResult, RunResult
from blindcal.messages import Message, message

NOTES: dict[CarryOver, Message] = {
    "changed": message("spot_check_fell", "The judge did clearly worse in this spot check."),
    "no_change_seen": message(
        "spot_check_no_fall",
        "No fall in the judge's accuracy was detected. A small sample can miss one.",
    ),
    "untested": message(
        "spot_check_untested", "This spot check could not be compared with a calibration."
    ),
}


def as_batch(
    report: RunResult, name: str, added_at: datetime, items: int, settings: Settings
) -> BatchResult:
    schemes = {
        scheme.name: BatchQuestion(
            flagged_label=label_to_flag(scheme, []),
            judges={
                judge: _as_batch_judge(found)
                for judge, found in report.schemes[scheme.name].judges.items()
            },
        )
        for scheme in settings.schemes
    }
    judges = [judge for question in report.schemes.values() for judge in question.judges.values()]
    return BatchResult(
        name=name,
        items=items,
        added_at=added_at,
        run=report.run.number,
        calibration_run=next((each.spot_check.run for each in judges if each.spot_check), None),
        sample_size=report.run.sample.size,
        labelled=min((each.accuracy_all.n for each in judges), default=0),
        is_final=not report.run.interim,
        schemes=schemes,
    )


def _as_batch_judge(judge: JudgeResult) -> BatchJudge:
    was_compared = judge.spot_check is not None and judge.spot_check.outcome == "no_clear_fall"
    found: CarryOver = (
        "changed" if judge.has_dropped else "no_change_seen" if was_compared else "untested"
    )
    judged = judge.judged_coverage
    return BatchJudge(
        rates=dict(judge.rates),
        mean_rating=judge.mean_rating,
        corrected_from="new_labels",
        new_labels=judge.accuracy_all.n,
        carry_over=found,
        note=NOTES[found],
        without_verdict=round(judged.n * (1 - (judged.value or 0))),
    )
