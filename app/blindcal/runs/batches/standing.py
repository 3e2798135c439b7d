"""A stored result beside its calibration as that stands today. Whatever shows one gets it here."""

from dataclasses import replace
from typing import TYPE_CHECKING

from blindcal.messages import Message, message, sentences

if TYPE_CHECKING:
    from blindcal.analysis.batches.result import BatchJudge, BatchResult
    from blindcal.report.document import ReportDocument

STALE_SINCE = message(
    "batch_carried_stale_since",
    "Do not rely on this carried rate. The calibration has since become stale, and the judge may "
    "already have changed in this batch.",
)


def why_stale(calibration: "ReportDocument") -> dict[tuple[str, str], Message]:
    """By question and judge."""
    return {
        (scheme, name): why
        for scheme, question in calibration.schemes.items()
        for name, judge in question.judges.items()
        if (why := judge.verdict.stale or judge.basis.drop)
    }


def with_standing(result: "BatchResult", calibration: "ReportDocument") -> "BatchResult":
    stale, schemes = why_stale(calibration), {}
    for scheme, question in result.schemes.items():
        judges = {
            name: _warned(e, stale.get((scheme, name))) for name, e in question.judges.items()
        }
        schemes[scheme] = question.model_copy(update={"judges": judges})
    return result.model_copy(update={"schemes": schemes})


def _warned(judge: "BatchJudge", stale: Message | None) -> "BatchJudge":
    rates = dict(judge.rates)
    if stale and judge.corrected_from == "calibration":
        for label, rate in rates.items():
            noted = replace(rate.corrected, note=sentences(STALE_SINCE, rate.corrected.note))
            rates[label] = rate.model_copy(update={"corrected": noted})
    return judge.model_copy(update={"stale": stale, "rates": rates})
