"""Whether a judge, as it is now, is covered by a report that passes it."""

from collections.abc import Sequence
from typing import NamedTuple

from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.decisions.candidate import Candidate
from blindcal.decisions.results import RunResult
from blindcal.decisions.standing import StandingStatus
from blindcal.messages import Message, message, sentences
from blindcal.schemes.base import Scheme

NO_REPORT = message("gate_no_report", "This study has no report yet.")
START_A_RUN = message("gate_start_a_run", "Start a run with it as it is now.")
RECALIBRATE = message(
    "gate_recalibrate",
    "Recalibrate it on the study's page or by a new run. "
    "Either way, raise the judge's revision in your config by one.",
)
TUNED = message("gate_tuned", "It was tuned on those labels.")
OTHER_JUDGE = message(
    "gate_other_judge",
    "Its model, prompt, settings or recorded verdicts are not those that were calibrated.",
)
OTHER_WORDING = message(
    "gate_other_wording", "The question is not worded as it was when the judge was calibrated."
)
OTHER_K = message("gate_other_k", "It was calibrated with k = {then}, and now has k = {now}.")


class Decision(NamedTuple):
    judge: str
    question: str
    status: StandingStatus
    reason: Message
    run: int | None = None
    has_changed_itself: bool = False
    """Its settings are the same, so a new run would reuse the replies of the old model."""


def check_all(
    settings: Settings, judges: Sequence[Candidate], newest_first: Sequence[RunResult]
) -> list[Decision]:
    return [
        _check(judge, scheme, settings.judge_calibration, newest_first)
        for judge in judges
        for scheme in settings.schemes
    ]


def _check(
    judge: Candidate, scheme: Scheme, config: JudgeCalibration, newest_first: Sequence[RunResult]
) -> Decision:
    if not newest_first:
        return Decision(judge.name, scheme.name, "inconclusive", NO_REPORT)
    of_this_judge = [each for each in newest_first if _name_in(each, judge)]
    covering = [each for each in of_this_judge if not _difference(judge, scheme, config, each)]
    report = (covering or of_this_judge or newest_first)[0]
    run = report.run
    if difference := _difference(judge, scheme, config, report):
        reason = sentences(difference, START_A_RUN)
        return Decision(judge.name, scheme.name, "stale", reason, run.number)
    name = str(_name_in(report, judge))
    standing = report.standing(scheme.name, name, judge, config.requirements)
    if standing.change:
        reason = sentences(standing.reason, RECALIBRATE)
        return Decision(judge.name, scheme.name, standing.status, reason, run.number, True)
    is_confirmed = report.schemes[scheme.name].judges[name].sealed is not None
    is_tuned = name in run.tuned_judges and not is_confirmed and not standing.verdict.withheld
    reason = sentences(standing.reason, TUNED if is_tuned else None)
    return Decision(judge.name, scheme.name, standing.status, reason, run.number)


def _name_in(report: RunResult, judge: Candidate) -> str | None:
    judges = report.run.judges
    return next((name for name in judges if judges[name].fingerprint == judge.fingerprint), None)


def _difference(
    judge: Candidate, scheme: Scheme, config: JudgeCalibration, report: RunResult
) -> Message | None:
    if (name := _name_in(report, judge)) is None:
        return OTHER_JUDGE
    if scheme.name not in report.schemes or report.schemes[scheme.name].wording != scheme.wording:
        return OTHER_WORDING
    then = report.run.judges[name]
    if not then.recorded and then.k != config.k_samples:
        return OTHER_K(then=then.k, now=config.k_samples)
    return None
