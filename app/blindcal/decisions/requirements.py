"""Pass, fail or inconclusive: a judge's figures, as `report.json` holds them, against a bar."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from blindcal.analysis.agreement import section_for
from blindcal.config.settings import Requirements
from blindcal.stats.figure import Figure
from blindcal.stats.planning import more_items_to_settle
from blindcal.wording import counted, number, with_interval

Status = Literal["fail", "inconclusive", "pass"]
WORST_FIRST: tuple[Status, ...] = ("fail", "inconclusive", "pass")

FEWEST_ITEMS = 5
"""Below this, an interval is mostly pseudo-items: one wrong verdict could fail a good judge."""
HOPELESS = 2000
WITHHELD = {
    "stale": "It passes on these replies, but the model that gave them has changed since.",
    "sealed": "It passes on the open items. Open the seal for this version to confirm it.",
    "examples": "It passes once the items picked as its examples are left out, and those are "
    "the hard ones. Confirm it on a fresh blind sample.",
}


class Finding(NamedTuple):
    status: Status
    reason: str
    labels_needed: int | None = None


@dataclass(frozen=True)
class Bar:
    title: str
    figure: Figure
    limit: float
    is_ceiling: bool = False
    cautious: Figure | None = None
    """The same with a missing verdict as a miss. To pass, this must meet the limit too."""


def final_verdict(
    required: Requirements, kind: str, judge: Mapping[str, Any], run: Mapping[str, Any]
) -> dict[str, Any]:
    """Sealed items decide once opened. A pass that the figures cannot vouch for is withheld."""
    doubts = {"stale": judge["basis"].get("stale")}
    if judge["sealed"] and not run["interim"]:
        verdict = decide(required, kind, judge["sealed"])
        verdict["reasons"] = [f"On the sealed items: {why}" for why in verdict["reasons"]]
    else:
        verdict = decide(required, kind, judge)
        doubts |= {"sealed": run["seal"]["items"], "examples": judge["basis"].get("examples")}
    doubt = next(filter(doubts.get, doubts), None)
    if doubt and verdict["status"] == "pass":
        reasons = [WITHHELD[doubt], *verdict["reasons"]]
        return verdict | {"status": "inconclusive", "reasons": reasons, "withheld": doubt}
    return verdict | {"withheld": None}


def decide(required: Requirements, kind: str, judge: Mapping[str, Any]) -> dict[str, Any]:
    """The worst finding decides, and its reason comes first."""
    basis = judge["basis"]
    findings = [_test(bar, basis) for bar in _bars(required, kind, judge)]
    if required.min_coverage is not None:
        findings.append(_test_coverage(Figure(**judge["judged_coverage"]), required.min_coverage))
    if not findings:
        findings.append(Finding("inconclusive", "No requirement is set, so there is none to meet."))
    if not basis["gold"]:
        findings.insert(0, Finding("inconclusive", "No item has a gold label yet."))
    if basis["gap"]:
        findings.append(Finding("inconclusive", basis["gap"]))
    if basis["interim"]:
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


def _bars(required: Requirements, kind: str, judge: Mapping[str, Any]) -> Iterator[Bar]:
    section = section_for(kind)
    for setting, key in section.REQUIREMENTS.items():
        if (minimum := getattr(required, setting)) is not None:
            yield Bar(section.HEADLINES[key], Figure(**judge[key]), minimum)
    for label, minimum in (required.min_recall or {}).items():
        if scores := judge.get("per_label", {}).get(label):
            recall, cautious = Figure(**scores["recall"]), _recall_of_all(judge, label)
            yield Bar(f"Recall of “{label}”", recall, minimum, cautious=cautious)
    if required.max_let_through is not None and "failing" in judge:
        let_through = Figure(**judge["failing"]["let_through"])
        caught = _recall_of_all(judge, judge["failing"]["label"])
        missed = caught and caught.complement()
        yield Bar("The share let through", let_through, required.max_let_through, True, missed)
    if required.max_flip_rate is not None and "swap" in judge:
        flips = Figure(**judge["swap"]["consistency"]).complement()
        yield Bar("The flip rate", flips, required.max_flip_rate, is_ceiling=True)


def _recall_of_all(judge: Mapping[str, Any], label: str) -> Figure | None:
    found = judge["per_label"][label].get("recall_all")
    return Figure(**found) if found else None


def _test(bar: Bar, basis: Mapping[str, Any]) -> Finding:
    finding = _test_interval(bar, basis)
    if finding.status != "pass" or bar.cautious is None:
        return finding
    has_gaps = bar.cautious.n > bar.figure.n
    how = "Counting a missing verdict as a miss" if has_gaps else "By a more cautious interval"
    title = f"{how}, {bar.title[0].lower()}{bar.title[1:]}"
    second = _test_interval(replace(bar, title=title, figure=bar.cautious), basis)
    return finding if second.status == "pass" else second._replace(status="inconclusive")


def _test_interval(bar: Bar, basis: Mapping[str, Any]) -> Finding:
    figure, limit = bar.figure, bar.limit
    if figure.low is None or figure.high is None:
        return Finding("inconclusive", f"{bar.title} cannot be tested. {figure.note}")

    # A bound that rounds to the requirement would seem to contradict the sentence.
    close = number(limit) in (number(figure.low), number(figure.high))
    measured = f"{bar.title} is {with_interval(figure.to_json(), 4 if close else 2)}"
    measured += f" on {counted(figure.n, 'item')}"
    required = f"the {'allowed' if bar.is_ceiling else 'required'} {limit:g}"
    if (groups := min(basis["groups"], figure.n)) < FEWEST_ITEMS:
        few = "too few" if groups == figure.n else f"from {groups} groups, too few"
        return Finding("inconclusive", f"{measured}, {few} to test against {required}.")
    if basis["gap"]:
        return Finding(
            "inconclusive", f"{measured}, but it is untested until every stratum has labels."
        )
    if figure.high <= limit if bar.is_ceiling else figure.low >= limit:
        return Finding("pass", f"{measured}: the whole interval meets {required}.")
    if figure.low > limit if bar.is_ceiling else figure.high < limit:
        side = "above" if bar.is_ceiling else "below"
        return Finding("fail", f"{measured}: the whole interval is {side} {required}.")
    undecided = f"{measured}: the interval reaches both sides of {required}"
    more = more_items_to_settle(figure, limit)
    if more is None or more > max(HOPELESS, 20 * figure.n):
        return Finding("inconclusive", f"{undecided}, and settling it would take very many labels.")
    such = "labelled items" if figure.n >= basis["compared"] else "such items"
    return Finding("inconclusive", f"{undecided}; about {more:,} more {such} may settle it.", more)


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
