"""All that is measured for one question. An analysis is registered by a `Measured` field here."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any

from blindcal.analysis.agreement.alt_test import AltTestResult, run_alt_test
from blindcal.analysis.agreement.baseline import ConstantBaseline, measure_baseline
from blindcal.analysis.agreement.breakdowns import Breakdown
from blindcal.analysis.agreement.disagreements import Disagreements, summarise_disagreements
from blindcal.analysis.agreement.humans import Humans, measure_humans
from blindcal.analysis.agreement.judges import Agreement
from blindcal.analysis.agreement.leaderboard import Lead, measure_lead, rank_of
from blindcal.analysis.agreement.raters import AmongRaters
from blindcal.analysis.base import Measured
from blindcal.analysis.bias.audits import Biases
from blindcal.analysis.by_section import (
    measure_agreement,
    measure_before_adjudication,
    measure_biases,
    measure_breakdowns,
)
from blindcal.analysis.calibration.auto_accept import AutoAccept, FrozenChoices
from blindcal.analysis.calibration.without_confidence import measure_confidence, try_frozen_choices
from blindcal.analysis.caveats import question_caveats
from blindcal.analysis.changes.spot_check import SpotCheckResult, measure_spot_check
from blindcal.analysis.cost import Cost, measure_cost
from blindcal.analysis.coverage import (
    Basis,
    Funnel,
    LabelCounts,
    ReplyCounts,
    basis_of,
    count_labels,
    count_replies,
    funnel_of,
    judged_coverage,
    labelled_coverage,
)
from blindcal.analysis.disputed import about_disputes
from blindcal.analysis.doubts import DoubtCounts, before_doubts, count_doubts
from blindcal.analysis.evidence import JudgeFacts, JudgeProvenance
from blindcal.analysis.juries.findings import JuryFindings, measure_jury
from blindcal.analysis.juries.fit import JuryFit
from blindcal.analysis.looks import EarlyStopping, at_each_look, describe_early_stopping, level_of
from blindcal.analysis.question import Question
from blindcal.analysis.rates import Rate, measure_mean_rating, measure_rates
from blindcal.analysis.rules import Overlooked, RuleResults, find_overlooked, measure_rules
from blindcal.analysis.scores import ScoreFindings, measure_score
from blindcal.analysis.sections import Section, section_for
from blindcal.analysis.systems.comparison import (
    SystemComparison,
    measure_differences,
    summarise_comparison,
)
from blindcal.analysis.systems.differences import Difference
from blindcal.analysis.systems.ranking import SystemRatings
from blindcal.analysis.systems.subsets import Subset, measure_slices, measure_systems
from blindcal.messages import Message
from blindcal.stats.figure import Figure

Analysis = Callable[[Question, JudgeFacts], object]


def _counting_scores(count: Analysis) -> Analysis:
    """A vote that waits for a threshold or for weights is still an answer, and counts as one."""

    def counted(question: Question, judge: JudgeFacts) -> object:
        if not question.why_no_verdicts(judge):
            return count(question, judge)
        scheme = question.scheme
        if judge.is_jury:
            answered = {
                key: replace(each, label=scheme.label_names[0]) if each.label is None else each
                for member in judge.members
                for key, each in question.all_verdicts(member).items()
                if each.label is not None or each.score is not None
            }
            single = replace(judge, provenance=JudgeProvenance(), verdicts={scheme.name: answered})
            return count(question, single)
        answered = {
            key: each if each.score is None else replace(each, label=scheme.label_names[0])
            for key, each in question.all_verdicts(judge).items()
        }
        return count(question, replace(judge, verdicts={scheme.name: answered}, scoring=None))

    return counted


class Performance(Agreement):
    """The figures that requirements are tested on."""

    basis: Annotated[Basis, Measured(basis_of)]
    judged_coverage: Annotated[Figure, Measured(_counting_scores(judged_coverage))]
    score: Annotated[ScoreFindings | None, Measured(measure_score, "scores", keeps_null=False)] = (
        None
    )

    @property
    def is_only_ranked(self) -> bool:
        """It gives scores on a rating scale, so it has correlations and no verdicts."""
        return self.score is not None and self.score.positive is None

    @property
    def threshold(self) -> float | None:
        return self.score.threshold if self.score else None


class LookFindings(Performance):
    """A judge's figures at one planned check of early stopping."""

    labelled: int
    level: float
    """Of its two-sided intervals, such as 0.994."""


def measure_looks(question: Question, judge: JudgeFacts) -> list[LookFindings] | None:
    return [
        LookFindings(
            **_performance(look, judge), labelled=len(look.answers), level=level_of(look.tail)
        )
        for look in at_each_look(question)
    ] or None


def _performance(question: Question, judge: JudgeFacts) -> dict[str, Any]:
    """On a part of the sample, so without the charts of its scores."""
    measured = Performance.measured(question, judge)
    if score := measured.get("score"):
        measured["score"] = score.for_holdout()
    return measure_agreement(question, judge).set_fields | measured


class Remeasured(Performance):
    """A judge's figures on other labels or votes, with all that the requirements are tested on."""

    checks: list[LookFindings] | None = None


def remeasure(question: Question, judge: JudgeFacts) -> Remeasured:
    return Remeasured(**_performance(question, judge), checks=measure_looks(question, judge))


def measure_before_doubts(question: Question, judge: JudgeFacts) -> Remeasured | None:
    counts = count_doubts(question)
    return remeasure(before_doubts(question), judge) if counts and counts.changed else None


# These analyses get the question and a judge. Their templates are shown in this order.
class JudgeFindings(Performance, SystemRatings):
    rank: Annotated[int | None, Measured(rank_of)]
    coverage: Annotated[Figure, Measured(_counting_scores(labelled_coverage))]
    replies: Annotated[ReplyCounts, Measured(count_replies)]
    funnel: Annotated[Funnel, Measured(_counting_scores(funnel_of))]
    before_adjudication: Annotated[Agreement | None, Measured(measure_before_adjudication)]
    before_doubts: Annotated[
        Remeasured | None, Measured(measure_before_doubts, keeps_null=False)
    ] = None
    spot_check: Annotated[SpotCheckResult | None, Measured(measure_spot_check)]
    jury: Annotated[JuryFindings | None, Measured(measure_jury, "jury", keeps_null=False)] = None
    breakdowns: Annotated[list[Breakdown], Measured(measure_breakdowns)]
    systems: Annotated[
        dict[str, Subset], Measured(measure_systems, "systems", keeps_null=False)
    ] = {}
    differences: Annotated[list[Difference], Measured(measure_differences, keeps_null=False)] = []
    system_comparison: Annotated[
        SystemComparison | None, Measured(summarise_comparison, keeps_null=False)
    ] = None
    calibration: Annotated[AutoAccept, Measured(measure_confidence, "confidence")]
    biases: Annotated[Biases | None, Measured(measure_biases, "bias")]
    overlooked_rules: Annotated[Overlooked | None, Measured(find_overlooked, "rules")]
    rates: Annotated[dict[str, Rate], Measured(measure_rates, "rates")]
    slices: Annotated[
        dict[str, dict[str, Subset]], Measured(measure_slices, "slices", keeps_null=False)
    ] = {}
    alt_test: Annotated[AltTestResult, Measured(run_alt_test, "alt_test")]
    cost: Annotated[Cost | None, Measured(measure_cost, "cost")] = None
    checks: Annotated[list[LookFindings] | None, Measured(measure_looks, keeps_null=False)] = None
    mean_rating: Annotated[Rate | None, Measured(measure_mean_rating, keeps_null=False)] = None

    @property
    def jury_fit(self) -> JuryFit | None:
        return self.jury.fit if self.jury else None


# These analyses get the question alone.
class QuestionFindings(AmongRaters):
    kind: str
    annotation_type: str
    question: Message
    wording: str
    labels: list[str]
    humans: Humans
    judges: Mapping[str, JudgeFindings]
    counts: Annotated[LabelCounts, Measured(count_labels)]
    doubts: Annotated[DoubtCounts | None, Measured(count_doubts, keeps_null=False)] = None
    warnings: Annotated[list[Message], Measured(question_caveats)]
    rules: Annotated[RuleResults | None, Measured(measure_rules)]
    lead: Annotated[Lead | None, Measured(measure_lead)]
    baseline: Annotated[ConstantBaseline | None, Measured(measure_baseline)]
    disagreements: Annotated[Disagreements, Measured(summarise_disagreements)]
    early_stopping: Annotated[
        EarlyStopping | None, Measured(describe_early_stopping, keeps_null=False)
    ] = None

    @property
    def section(self) -> Section:
        return section_for(self.kind)


class HoldoutFindings(Performance):
    calibration: FrozenChoices
    k: int | None = None
    jury_fit: JuryFit | None = None
    """For a jury: the weights that were tested."""
    sample_id: int | None = None
    """Of the sample whose held-out items were tested. Earlier releases did not store it."""
    disputes: Message | None = None
    """Set if people disagree on items that nobody has adjudicated."""


def measure_question(question: Question) -> QuestionFindings:
    scheme, section = question.scheme, section_for(question.scheme.kind)
    raters = section.measure_raters(question)
    humans = measure_humans(question, raters.humans, section.rate_systems(question, None))
    return QuestionFindings(
        **raters.model_copy(update={"humans": humans}).set_fields,
        **QuestionFindings.measured(question),
        kind=scheme.kind,
        annotation_type=scheme.annotation_type,
        question=Message.from_json(scheme.question),
        wording=scheme.wording,
        labels=scheme.label_names,
        judges={judge.name: _measure_judge(question, judge) for judge in question.evidence.judges},
    )


def measure_holdout(question: Question, judge: JudgeFacts, chosen: AutoAccept) -> HoldoutFindings:
    """`chosen` is the judge's calibration on the other items, which stays as it is."""
    found = HoldoutFindings(
        **_performance(question, judge),
        calibration=try_frozen_choices(question, judge, chosen),
        k=judge.provenance.k,
        sample_id=question.evidence.holdout.sample_id,
    )
    if disputes := about_disputes(question):
        found = found.model_copy(update={"disputes": disputes})
    jury = question.jury_of(judge)
    return found.model_copy(update={"jury_fit": jury.fit}) if jury else found


def _measure_judge(question: Question, judge: JudgeFacts) -> JudgeFindings:
    return JudgeFindings(
        **measure_agreement(question, judge).set_fields,
        **section_for(question.scheme.kind).rate_systems(question, judge).set_fields,
        **JudgeFindings.measured(question, judge),
    )
