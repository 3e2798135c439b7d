"""Whether a judge, as it is now, is covered by a report that passes it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from blindcal.config.settings import JudgeCalibration
from blindcal.decisions.candidate import Candidate
from blindcal.decisions.requirements import final_verdict
from blindcal.schemes.base import Scheme

EXIT_STATUS = {"stale": 4, "fail": 1, "inconclusive": 3, "pass": 0}
"""The worst comes first."""
RECALIBRATE = (
    "Recalibrate it on the study's page or by a new run. "
    "Either way, raise the judge's revision in your config by one."
)

Document = Mapping[str, Any]


class Decision(NamedTuple):
    judge: str
    question: str
    status: str
    reason: str
    run: int | None = None
    has_changed_itself: bool = False
    """Its settings are the same, so a new run would reuse the replies of the old model."""


def check(
    judge: Candidate, scheme: Scheme, config: JudgeCalibration, newest_first: Sequence[Document]
) -> Decision:
    if not newest_first:
        return Decision(judge.name, scheme.name, "inconclusive", "This study has no report yet.")
    of_this_judge = [each for each in newest_first if _name_in(each, judge)]
    covering = [each for each in of_this_judge if not _difference(judge, scheme, config, each)]
    report = (covering or of_this_judge or newest_first)[0]
    run = report["run"]
    if difference := _difference(judge, scheme, config, report):
        reason = f"{difference} Start a run with it as it is now."
        return Decision(judge.name, scheme.name, "stale", reason, run["number"])
    name = str(_name_in(report, judge))
    figures = report["schemes"][scheme.name]["judges"][name]
    served = run["judges"][name].get("served_models", ())
    if change := judge.change_from(served) or figures["basis"].get("stale"):
        reason = f"{change} {RECALIBRATE}"
        return Decision(judge.name, scheme.name, "stale", reason, run["number"], True)
    verdict = final_verdict(config.requirements, scheme.kind, figures, run)
    is_tuned = name in run["tuned_judges"] and not figures["sealed"] and not verdict["withheld"]
    reason = verdict["reasons"][0] + " It was tuned on those labels." * is_tuned
    return Decision(judge.name, scheme.name, verdict["status"], reason, run["number"])


def worst(decisions: Iterable[Decision]) -> str:
    return min((each.status for each in decisions), key=list(EXIT_STATUS).index)


def as_markdown(decisions: Sequence[Decision]) -> str:
    def cell(value: object) -> str:
        return "".join(
            f"\\{char}" if char in "\\|<>[]*_`" else char for char in " ".join(str(value).split())
        )

    rows = [f"| {' | '.join(map(cell, each[:4]))} |" for each in decisions]
    head = [
        f"### Judge gate: {worst(decisions)}",
        "",
        "| Judge | Question | Status | Why |",
        "|---|---|---|---|",
    ]
    return "\n".join([*head, *rows, ""])


def _name_in(report: Document, judge: Candidate) -> str | None:
    judges = report["run"]["judges"]
    return next((name for name in judges if judges[name]["fingerprint"] == judge.fingerprint), None)


def _difference(
    judge: Candidate, scheme: Scheme, config: JudgeCalibration, report: Document
) -> str | None:
    if (name := _name_in(report, judge)) is None:
        return (
            "Its model, prompt, settings or recorded verdicts are not those that were calibrated."
        )
    if report["schemes"].get(scheme.name, {}).get("wording") != scheme.wording:
        return "The question is not worded as it was when the judge was calibrated."
    then = report["run"]["judges"][name]
    if not then["recorded"] and then["k"] != config.k_samples:
        return f"It was calibrated with k = {then['k']}, and now has k = {config.k_samples}."
    return None
