"""Whether a judge, as it is now, is covered by a report that passes it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.decisions.judge_changes import changes_in
from blindcal.decisions.results import RunResult
from blindcal.decisions.standing import Standing, verdict_on
from blindcal.decisions.white_space import white_space_slip
from blindcal.judges.base import Judge
from blindcal.messages import Message, message, sentences
from blindcal.schemes.base import Scheme

NO_REPORT = message("gate_no_report", "This study has no report yet.")
NO_REPORT_IN = message(
    "gate_no_report_in",
    "The study “{name}” (id:{id}) has no report yet. To read another study, pass --study.",
)
NO_STUDY = message(
    "gate_no_study",
    "There is no study named “{name}”, so there is no report yet. Run this config, or pass "
    "--study with the name of the study to read.",
)
START_A_RUN = message("gate_start_a_run", "Start a run with it as it is now.")
RECALIBRATE = message(
    "gate_recalibrate",
    "Recalibrate it on the study's Improve page or by a new run. "
    "Either way, raise the judge's revision in your config by one.",
)
OTHER_JUDGE = message(
    "gate_other_judge",
    "Its model, prompt, code, settings or recorded verdicts are not those that were calibrated.",
)
OTHER_JURY = message("gate_other_jury", "No jury of these members was calibrated.")
ADDED = message("gate_members_added", "Added: {judges:and}.")
REMOVED = message("gate_members_removed", "Removed: {judges:and}.")
CHANGED = message(
    "gate_members_changed",
    "Changed in model, prompt, code, settings or recorded verdicts: {judges:and}.",
)
RECALIBRATE_JURY = message(
    "gate_recalibrate_jury",
    "Recalibrate it on the study's Improve page or by a new run. "
    "Either way, raise the revision of each changed member in your config by one.",
)
OTHER_WORDING = message(
    "gate_other_wording", "The question is not worded as it was when the judge was calibrated."
)
OTHER_K = message("gate_other_k", "It was calibrated with k = {then}, and now has k = {now}.")


class Decision(NamedTuple):
    judge: str
    question: str
    status: Standing
    reason: Message
    run: int | None = None
    has_changed_itself: bool = False
    """Its settings are the same, so a new run would reuse the replies of the old model."""
    warnings: Sequence[Message] = ()
    """They are part of `reason` too."""


def check_all(
    settings: Settings,
    fingerprints: Mapping[str, str],
    newest_first: Sequence[RunResult],
    only: str | None = None,
    judges: Sequence[Judge] = (),
) -> list[Decision]:
    """With `only`, that judge alone. The other fingerprints tell how a jury's members differ.

    With `judges`, it can say how a stale judge differs from the calibrated one.
    """
    by_name, config = {each.name: each for each in judges}, settings.judge_calibration
    # A spot check is too small to confirm a pass. A drop in one is part of the earlier verdict.
    reports = sorted(newest_first, key=lambda each: each.is_spot_check)
    return [
        _check(judge, fingerprints, scheme, config, reports, by_name.get(judge))
        for judge in fingerprints
        if only in (None, judge)
        for scheme in settings.schemes
    ]


def _check(
    judge: str,
    fingerprints: Mapping[str, str],
    scheme: Scheme,
    config: JudgeCalibration,
    reports: Sequence[RunResult],
    today: Judge | None,
) -> Decision:
    if not reports:
        return Decision(judge, scheme.name, "inconclusive", NO_REPORT)
    fingerprint = fingerprints[judge]
    of_this_judge = [each for each in reports if _name_in(each, fingerprint)]
    covering = [
        each for each in of_this_judge if not _difference(fingerprint, scheme, config, each)
    ]
    report = (covering or of_this_judge or reports)[0]
    run = report.run
    if difference := _difference(fingerprint, scheme, config, report):
        if not of_this_judge and judge in [jury.name for jury in config.juries]:
            difference = sentences(
                OTHER_JURY, *_other_members(judge, fingerprints, config, reports)
            )
        elif not of_this_judge and today:
            difference = sentences(difference, changes_in(today, scheme, reports))
        slip = white_space_slip(today, reports) if today else None
        reason = slip or sentences(difference, START_A_RUN)
        return Decision(judge, scheme.name, "stale", reason, run.number)
    name, question = str(_name_in(report, fingerprint)), report.schemes[scheme.name]
    found = question.judges[name]
    verdict = verdict_on(name, question, found.sealed, run, config.requirements)
    has_changed = found.basis.stale is not None
    remedy = RECALIBRATE_JURY if found.jury else RECALIBRATE
    warnings = [*verdict.warnings, *question.sampling_warnings]
    reason = sentences(verdict.reason, remedy if has_changed else None, *warnings)
    return Decision(judge, scheme.name, verdict.standing, reason, run.number, has_changed, warnings)


def _other_members(
    name: str,
    fingerprints: Mapping[str, str],
    config: JudgeCalibration,
    reports: Sequence[RunResult],
) -> list[Message]:
    """How a jury differs from the last one of its name. A renamed member is no change."""
    earlier = (each.run.judges for each in reports)
    if not (judges := next((e for e in earlier if name in e and e[name].members), None)):
        return []
    juries = {jury.name: jury.members for jury in config.juries}
    members = juries[name] or [each for each in fingerprints if each not in juries]
    if not members or any(each not in fingerprints for each in members):
        return []
    then = {each: judges[each].fingerprint for each in judges[name].members}
    now = {each: fingerprints[each] for each in members}
    new = [each for each in now if now[each] not in then.values()]
    gone = [each for each in then if then[each] not in now.values()]
    found = [
        (CHANGED, [each for each in new if each in gone]),
        (ADDED, [each for each in new if each not in gone]),
        (REMOVED, [each for each in gone if each not in new]),
    ]
    return [says(judges=names) for says, names in found if names]


def difference_from(report: RunResult, settings: Settings, fingerprint: str) -> Message | None:
    """Why the report does not cover this judge on every question, if it does not."""
    config = settings.judge_calibration
    found = (_difference(fingerprint, scheme, config, report) for scheme in settings.schemes)
    return next(filter(None, found), None)


def _name_in(report: RunResult, fingerprint: str) -> str | None:
    judges = report.run.judges
    return next((name for name in judges if judges[name].fingerprint == fingerprint), None)


def _difference(
    fingerprint: str, scheme: Scheme, config: JudgeCalibration, report: RunResult
) -> Message | None:
    if (name := _name_in(report, fingerprint)) is None:
        return OTHER_JUDGE
    if scheme.name not in report.schemes or report.schemes[scheme.name].wording != scheme.wording:
        return OTHER_WORDING
    judges = report.run.judges
    for then in (judges[each] for each in judges[name].members or [name]):
        if not then.recorded and then.k != config.k_samples:
            return OTHER_K(then=then.k, now=config.k_samples)
    return None
