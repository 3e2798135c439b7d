"""Pass, fail or inconclusive: a judge's figures against the requirements."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from app.report.question import Comparison, Question
from app.report.sections import section_for
from app.report.wording import counted, number, with_interval
from app.stats.figure import Figure
from app.stats.planning import more_items_to_settle

Status = Literal["fail", "inconclusive", "pass"]
WORST_FIRST: tuple[Status, ...] = ("fail", "inconclusive", "pass")

FEWEST_ITEMS = 5
"""Below this, an interval is mostly pseudo-items: one wrong verdict could fail a good judge."""
HOPELESS = 2000


class Finding(NamedTuple):
    status: Status
    reason: str
    labels_needed: int | None = None


def decide(question: Question, comparison: Comparison, figures: dict[str, Any]) -> dict[str, Any]:
    """The worst finding decides, and its reason comes first."""
    findings = [*_test_requirements(question, comparison, figures)]
    if not findings:
        findings.append(Finding("inconclusive", "No requirement is set, so there is none to meet."))
    if not question.gold:
        findings.insert(0, Finding("inconclusive", "No item has a gold label yet."))
    if gap := comparison.design.gap:
        findings.append(Finding("inconclusive", gap))
    if question.evidence.interim:
        reason = "Labelling is still open, and an interim report never says pass."
        findings.append(Finding("inconclusive", reason))
    findings.sort(key=lambda finding: WORST_FIRST.index(finding.status))
    status = findings[0].status
    needed = max((finding.labels_needed or 0 for finding in findings), default=0)
    return {
        "status": status,
        "reasons": [finding.reason for finding in findings],
        "labels_needed": needed if needed and status == "inconclusive" else None,
    }


def _test_requirements(
    question: Question, comparison: Comparison, figures: dict[str, Any]
) -> Iterator[Finding]:
    required = question.evidence.settings.judge_calibration.requirements
    section = section_for(question.scheme.kind)
    for setting, key in section.REQUIREMENTS.items():
        if (minimum := getattr(required, setting)) is not None:
            yield _test_interval(section.HEADLINES[key], figures[key], minimum, comparison)
    if required.min_coverage is not None:
        yield _test_coverage(figures["judged_coverage"], required.min_coverage)


def _test_interval(title: str, figure: Figure, minimum: float, comparison: Comparison) -> Finding:
    if figure.low is None or figure.high is None:
        return Finding("inconclusive", f"{title} cannot be tested. {figure.note}")

    # A bound that rounds to the requirement would seem to contradict the sentence.
    close = number(minimum) in (number(figure.low), number(figure.high))
    measured = f"{title} is {with_interval(figure.to_json(), 4 if close else 2)}"
    measured += f" on {counted(figure.n, 'item')}"
    required = f"the required {minimum:g}"
    if (groups := comparison.design.group_count) < FEWEST_ITEMS:
        few = "too few" if groups == figure.n else f"from {groups} groups, too few"
        return Finding("inconclusive", f"{measured}, {few} to test against {required}.")
    if comparison.design.gap:
        return Finding(
            "inconclusive", f"{measured}, but it is untested until every stratum has labels."
        )
    if figure.low >= minimum:
        return Finding("pass", f"{measured}: the whole interval meets {required}.")
    if figure.high < minimum:
        return Finding("fail", f"{measured}: the whole interval is below {required}.")
    undecided = f"{measured}: the interval reaches both sides of {required}"
    more = more_items_to_settle(figure, minimum)
    if more is None or more > max(HOPELESS, 20 * figure.n):
        return Finding("inconclusive", f"{undecided}, and settling it would take very many labels.")
    return Finding(
        "inconclusive", f"{undecided}; about {more:,} more labelled items would settle it.", more
    )


def _test_coverage(figure: Figure, minimum: float) -> Finding:
    if figure.value is None:
        return Finding("inconclusive", f"Coverage cannot be tested. {figure.note}")
    measured = (
        f"It gave a verdict on {round(figure.value * figure.n):,} of {counted(figure.n, 'item')}"
    )
    required = f"the required coverage of {minimum:g}"
    if figure.value >= minimum:
        return Finding("pass", f"{measured}, which meets {required}.")
    return Finding("fail", f"{measured}, which is below {required}.")
