"""How the judges compare with one another."""

from blindcal.analysis.base import Finding
from blindcal.analysis.by_section import measure_agreement
from blindcal.analysis.evidence import FEWEST_TO_TEST, JudgeFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.stats.figure import Figure
from blindcal.stats.paired import difference, mcnemar

SIGNIFICANCE = 0.05


class Lead(Finding):
    """The two most accurate judges on the same items, with a missing verdict as an error."""

    leader: str
    runner_up: str
    difference: Figure
    only_leader: int
    only_runner_up: int
    p_value: float | None
    is_real: bool
    too_close: str | None = None
    """Where the lead is real: a less accurate judge that the leader does not clearly beat."""

    @property
    def is_over_all(self) -> bool:
        return self.is_real and self.too_close is None


def rank_of(question: Question, judge: JudgeFacts) -> int | None:
    def score(each: JudgeFacts) -> float:
        # Rounded, so that judges who differ only by the order of a weighted sum share a rank.
        return round(measure_agreement(question, each).accuracy_all.value or 0, 12)

    if not question.gold or question.why_no_verdicts(judge):
        return None
    own = score(judge)
    return 1 + sum(score(other) > own for other in question.evidence.judges)


def measure_lead(question: Question) -> Lead | None:
    judges = [each for each in question.evidence.judges if not question.why_no_verdicts(each)]
    if len(judges) < 2 or not question.gold:
        return None
    ranked = sorted(judges, key=lambda judge: (rank_of(question, judge), judge.name))
    leader, runner_up, *others = map(question.compare, ranked)
    lead = _lead_over(leader, runner_up)
    # A judge that errs on other items is harder to beat than one that shares the leader's errors.
    for other in others if lead.is_real else ():
        if not _lead_over(leader, other).is_real:
            return lead.model_copy(update={"too_close": other.judge.name})
    return lead


def _lead_over(leader: Comparison, runner_up: Comparison) -> Lead:
    first, second = (each.over_all_gold(each.credit) for each in (leader, runner_up))
    design = leader.gold_design
    gap = difference(first, second, design)
    only_first, only_second = int((first > second).sum()), int((second > first).sum())
    is_exact = design.is_plain and {*first, *second} <= {0, 1}
    p_value = mcnemar(only_first, only_second) if is_exact else None
    is_testable = design.group_count >= FEWEST_TO_TEST and not design.gap
    return Lead(
        leader=leader.judge.name,
        runner_up=runner_up.judge.name,
        difference=gap,
        only_leader=only_first,
        only_runner_up=only_second,
        p_value=p_value,
        is_real=is_testable and gap.sign == 1 and (p_value or 0) < SIGNIFICANCE,
    )
