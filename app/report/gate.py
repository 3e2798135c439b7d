"""Whether a judge, as it is now, is covered by a report that passes it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from app.config.settings import Requirements
from app.report.requirements import decide_under_seal
from app.schemes.base import Scheme

EXIT_STATUS = {"stale": 4, "fail": 1, "inconclusive": 3, "pass": 0}
"""The worst comes first."""
RECALIBRATE = "Press Recalibrate on the study's page, or raise the judge's revision in the config."

Document = Mapping[str, Any]


class Candidate(NamedTuple):
    name: str
    fingerprint: str
    served_model: str | None = None
    """Whatever answered its latest call."""
    has_drifted: bool = False


class Decision(NamedTuple):
    judge: str
    question: str
    status: str
    reason: str
    run: int | None = None

    @property
    def has_changed_itself(self) -> bool:
        """Its settings are the same, so a new run would reuse the replies of the old model."""
        return self.reason.endswith(RECALIBRATE)


def check(
    judge: Candidate, scheme: Scheme, required: Requirements, newest_first: Sequence[Document]
) -> Decision:
    def decision(status: str, reason: str, report: Document | None = None) -> Decision:
        return Decision(
            judge.name, scheme.name, status, reason, report["run"]["number"] if report else None
        )

    if not newest_first:
        return decision("inconclusive", "This study has no report yet.")
    covering = (each for each in newest_first if not _difference(judge, scheme, each))
    report = next(covering, None)
    if report is None:
        return decision("stale", str(_difference(judge, scheme, newest_first[0])), newest_first[0])
    name = str(_name_in(report, judge))
    served = report["run"]["judges"][name].get("served_models")
    if served and judge.served_model and judge.served_model not in served:
        reason = (
            f"It was calibrated on {', '.join(served)}, and is now served by {judge.served_model}."
        )
        return decision("stale", f"{reason} {RECALIBRATE}", report)
    if judge.has_drifted:
        reason = "Its latest drift check, in any study, found more change than noise."
        return decision("stale", f"{reason} {RECALIBRATE}", report)
    figures = report["schemes"][scheme.name]["judges"][name]
    verdict = decide_under_seal(required, scheme.kind, figures, report["run"])
    is_tuned = name in report["run"]["tuned_judges"] and not figures["sealed"]
    return decision(
        verdict["status"],
        verdict["reasons"][0] + " It was tuned on those labels." * is_tuned,
        report,
    )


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


def _difference(judge: Candidate, scheme: Scheme, report: Document) -> str | None:
    if _name_in(report, judge) is None:
        return (
            "Its model, prompt, settings or recorded verdicts are not those that were calibrated."
        )
    if report["schemes"].get(scheme.name, {}).get("wording") != scheme.wording:
        return "The question is not worded as it was when the judge was calibrated."
    return None
