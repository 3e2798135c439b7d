"""Pass, fail or inconclusive: a judge's figures against the study's requirements."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from blindcal.analysis.agreement.alt_test import INTERIM
from blindcal.analysis.base import Finding
from blindcal.analysis.coverage import Basis
from blindcal.analysis.evidence import FEWEST_TO_TEST
from blindcal.analysis.findings import Performance
from blindcal.analysis.phrases import ITEMS, estimate
from blindcal.analysis.sections import Section
from blindcal.answer_names import answer_name
from blindcal.config.settings import Requirements
from blindcal.messages import Message, message
from blindcal.number_formats import number
from blindcal.stats.figure import Figure
from blindcal.stats.planning import more_items_to_settle

Result = Literal["fail", "inconclusive", "pass"]
WORST_FIRST: tuple[Result, ...] = ("fail", "inconclusive", "pass")
HOPELESS = 2000

NO_REQUIREMENT = message("no_requirement", "No requirement is set, so there is none to meet.")
NO_VERDICTS = message("requirement_no_verdicts", "Its errors cannot be tested. {why}")
NO_AUROC = message(
    "requirement_no_auroc",
    "It has no AUROC on this question, and no other requirement tests its agreement with people.",
)
NO_GOLD = message("no_gold_yet", "No item has a human label yet.")
RECALL = message("tested_recall", "Recall of “{label}”")
FALSE_PASSES = message("tested_false_passes", "The false pass rate")
AUROC = message("tested_auroc", "AUROC")
FLIPS = message("tested_flips", "The share of verdicts that change on a swap")
RECALL_WITH_GAPS = message(
    "tested_recall_with_gaps", "Counting a missing verdict as a miss, recall of “{label}”"
)
RECALL_CAUTIOUSLY = message(
    "tested_recall_cautiously", "By a more cautious interval, recall of “{label}”"
)
FALSE_PASSES_WITH_GAPS = message(
    "tested_false_passes_with_gaps", "Counting a missing verdict as a miss, the false pass rate"
)
FALSE_PASSES_CAUTIOUSLY = message(
    "tested_false_passes_cautiously", "By a more cautious interval, the false pass rate"
)
MINIMUM = message("required_minimum", "the required {limit:limit}")
MAXIMUM = message("allowed_maximum", "the allowed {limit:limit}")
MINIMUM_SHARE = message("required_minimum_share", "the required {percentage:g}%")
MAXIMUM_SHARE = message("allowed_maximum_share", "the allowed {percentage:g}%")
UNTESTABLE = message("requirement_untestable", "{title} cannot be tested. {why}")
TOO_FEW = message(
    "requirement_too_few",
    "{title} is {estimate} on {items}. That is too few to test against {limit}.",
)
TOO_FEW_GROUPS = message(
    "requirement_too_few_groups",
    "{title} is {estimate} on {items}, from {groups} groups. That is too few to test against "
    "{limit}.",
)
HAS_GAP = message(
    "requirement_has_gap",
    "{title} is {estimate} on {items}, but it is untested until every stratum has labels.",
)
MET = message(
    "requirement_met", "{title} is {estimate} on {items}: the whole interval meets {limit}."
)
ABOVE = message(
    "requirement_above", "{title} is {estimate} on {items}: the whole interval is above {limit}."
)
BELOW = message(
    "requirement_below", "{title} is {estimate} on {items}: the whole interval is below {limit}."
)
TOO_CLOSE = message(
    "requirement_too_close",
    "{title} is {estimate} on {items}: the interval reaches both sides of {limit}. Deciding "
    "would take very many more labels.",
)
NEEDS_LABELS = message(
    "requirement_needs_labels",
    "{title} is {estimate} on {items}: the interval reaches both sides of {limit}. About "
    "{more:,} more labelled items may decide it.",
)
NEEDS_SUCH_ITEMS = message(
    "requirement_needs_such_items",
    "{title} is {estimate} on {items}: the interval reaches both sides of {limit}. About "
    "{more:,} more such items may decide it.",
)
DECIDED_ELSEWHERE = message(
    "requirement_decided_elsewhere",
    "{title} is {estimate} on {items}: the interval reaches both sides of {limit}. {next_step}",
)
COVERAGE = message("tested_coverage", "Coverage")
COVERED = message(
    "coverage_met",
    "It gave a verdict on {given:,} of {items}, which meets the required {limit:percent}.",
)
NOT_COVERED = message(
    "coverage_below",
    "It gave a verdict on {given:,} of {items}, which is below the required {limit:percent}.",
)


class RequirementsResult(Finding):
    status: Result
    reasons: list[Message]
    """One for each requirement. The worst decides, and comes first."""
    labels_needed: int | None


class Tested(NamedTuple):
    status: Result
    reason: Message
    labels_needed: int | None = None


@dataclass(frozen=True)
class Bar:
    title: Message
    figure: Figure
    limit: float
    is_ceiling: bool = False
    is_share: bool = True
    cautious: "Bar | None" = None
    """The same with a missing verdict as a miss. To pass, this must meet the limit too."""

    @property
    def named_limit(self) -> Message:
        if self.is_share:
            return (MAXIMUM_SHARE if self.is_ceiling else MINIMUM_SHARE)(
                percentage=100 * self.limit
            )
        return (MAXIMUM if self.is_ceiling else MINIMUM)(limit=self.limit)

    def also(self, figure: Figure | None, with_gaps: Message, otherwise: Message) -> "Bar":
        if figure is None:
            return self
        title = with_gaps if figure.n > self.figure.n else otherwise
        return replace(self, cautious=replace(self, title=title, figure=figure))


def hold_against(
    required: Requirements, section: Section, judge: Performance, next_step: Message | None = None
) -> RequirementsResult:
    """`next_step` replaces the advice to label more, where more labels could give no pass."""
    basis = judge.basis
    tests = [_test(bar, basis, next_step) for bar in bars_of(required, section, judge)]
    if required.min_auroc is not None and not tests:
        tests.append(Tested("inconclusive", NO_AUROC))
    if required.min_coverage is not None:
        tests.append(_test_coverage(judge.judged_coverage, required.min_coverage))
    if basis.constant:
        tests.insert(0, Tested("fail", basis.constant))
    if not tests:
        tests.append(Tested("inconclusive", NO_REQUIREMENT))
    if judge.score and judge.score.note and basis.gold and _needs_verdicts(required):
        tests.insert(0, Tested("inconclusive", NO_VERDICTS(why=judge.score.note)))
    if basis.unfitted:
        tests.insert(0, Tested("inconclusive", basis.unfitted))
    if not basis.gold:
        tests.insert(0, Tested("inconclusive", NO_GOLD))
    if basis.gap:
        tests.append(Tested("inconclusive", basis.gap))
    if basis.interim:
        tests.append(Tested("inconclusive", INTERIM))
    tests.sort(key=lambda each: WORST_FIRST.index(each.status))
    status, needed = tests[0].status, max(each.labels_needed or 0 for each in tests)
    return RequirementsResult(
        status=status,
        reasons=[each.reason for each in tests],
        labels_needed=needed if needed and status == "inconclusive" else None,
    )


def _needs_verdicts(required: Requirements) -> bool:
    """Without a threshold, these have no figure at all, and would otherwise go untested."""
    return bool(required.min_recall) or required.max_let_through is not None


def bars_of(required: Requirements, section: Section, judge: Performance) -> Iterator[Bar]:
    for setting, key in section.requirements.items():
        if (minimum := getattr(required, setting)) is not None:
            is_share = setting == "min_accuracy"
            yield Bar(section.headlines[key], judge.figure(key), minimum, is_share=is_share)
    if required.min_auroc is not None and judge.score and judge.score.positive:
        yield Bar(AUROC, judge.score.auroc, required.min_auroc, is_share=False)
    for label, minimum in (required.min_recall or {}).items():
        if scores := judge.per_label.get(label):
            yield Bar(RECALL(label=answer_name(label)), scores.recall, minimum).also(
                scores.recall_all,
                RECALL_WITH_GAPS(label=answer_name(label)),
                RECALL_CAUTIOUSLY(label=answer_name(label)),
            )
    if required.max_let_through is not None and (gate := judge.failing):
        caught = judge.per_label[gate.label].recall_all
        yield Bar(FALSE_PASSES, gate.let_through, required.max_let_through, is_ceiling=True).also(
            caught and caught.complement(), FALSE_PASSES_WITH_GAPS, FALSE_PASSES_CAUTIOUSLY
        )
    if required.max_flip_rate is not None and judge.swap:
        flips = judge.swap.consistency.complement()
        yield Bar(FLIPS, flips, required.max_flip_rate, is_ceiling=True)


def _test(bar: Bar, basis: Basis, next_step: Message | None) -> Tested:
    first = _test_interval(bar, basis, next_step)
    if first.status != "pass" or bar.cautious is None:
        return first
    second = _test_interval(bar.cautious, basis, next_step)
    return first if second.status == "pass" else second._replace(status="inconclusive")


def _test_interval(bar: Bar, basis: Basis, next_step: Message | None) -> Tested:
    figure, limit = bar.figure, bar.limit
    if figure.low is None or figure.high is None:
        return Tested("inconclusive", UNTESTABLE(title=bar.title, why=figure.note))

    # A bound that rounds to the requirement would seem to contradict the sentence.
    is_close = number(limit) in (number(figure.low), number(figure.high))
    facts = {
        "title": bar.title,
        "estimate": estimate(figure, 4 if is_close else 2, is_share=bar.is_share),
        "items": ITEMS(count=figure.n),
        "limit": bar.named_limit,
    }
    if (groups := min(basis.groups, figure.n)) < FEWEST_TO_TEST:
        too_few = TOO_FEW if groups == figure.n else TOO_FEW_GROUPS
        return Tested("inconclusive", too_few(**facts, groups=groups))
    if basis.gap:
        return Tested("inconclusive", HAS_GAP(**facts))
    if figure.high <= limit if bar.is_ceiling else figure.low >= limit:
        return Tested("pass", MET(**facts))
    if figure.low > limit if bar.is_ceiling else figure.high < limit:
        return Tested("fail", (ABOVE if bar.is_ceiling else BELOW)(**facts))
    more = more_items_to_settle(figure, limit)
    if more is not None and more > max(HOPELESS, 20 * figure.n):
        more = None
    if next_step:
        return Tested("inconclusive", DECIDED_ELSEWHERE(**facts, next_step=next_step), more)
    if more is None:
        return Tested("inconclusive", TOO_CLOSE(**facts))
    needs = NEEDS_LABELS if figure.n >= basis.compared else NEEDS_SUCH_ITEMS
    return Tested("inconclusive", needs(**facts, more=more), more)


def _test_coverage(figure: Figure, minimum: float) -> Tested:
    if figure.value is None:
        return Tested("inconclusive", UNTESTABLE(title=COVERAGE, why=figure.note))
    facts = {"given": round(figure.value * figure.n), "items": ITEMS(count=figure.n)}
    if figure.value >= minimum:
        return Tested("pass", COVERED(**facts, limit=minimum))
    return Tested("fail", NOT_COVERED(**facts, limit=minimum))
