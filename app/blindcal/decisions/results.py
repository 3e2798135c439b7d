"""Findings with the verdicts that follow from them."""

from collections.abc import Mapping

from blindcal.analysis.base import Finding
from blindcal.analysis.caveats import NOT_RANDOM
from blindcal.analysis.cost import total
from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.findings import (
    HoldoutFindings,
    JudgeFindings,
    LookFindings,
    Performance,
    QuestionFindings,
    measure_holdout,
    measure_question,
)
from blindcal.analysis.looks import at_latest_level
from blindcal.analysis.provenance import RunFacts
from blindcal.analysis.question import Question
from blindcal.analysis.sections import section_for
from blindcal.config.settings import Requirements
from blindcal.decisions.requirements import WORST_FIRST, RequirementsResult, hold_against
from blindcal.decisions.smallest_k import TriedK, try_fewer_votes
from blindcal.decisions.standing import JudgeVerdict, verdict_on
from blindcal.messages import Message, message

MANY_FLIPS = 0.2
WHEN_CALIBRATED = message("jury_when_calibrated", "Before it became stale: {conclusion}")
NOT_HELD_OUT = message("jury_not_held_out", "On the items that are not held out: {conclusion}")
NOT_PASSED = message(
    "auto_accept_not_passed",
    "The judge has not passed your requirements. A low error rate can hide errors on a rare "
    "label, so check the confusion matrix first.",
)


class HoldoutResult(HoldoutFindings):
    verdict: RequirementsResult


class JudgeResult(JudgeFindings):
    sealed: HoldoutResult | None
    """Its figures on the held-out test set, once that is opened for it."""
    verdict: JudgeVerdict
    fewer_votes: list[TriedK] | None = None
    """For a judge that passed when the report was built: its own k, and then each smaller k."""

    @property
    def deciding(self) -> Performance:
        return self.sealed or self.deciding_check or self

    @property
    def deciding_check(self) -> LookFindings | None:
        decided_at = self.verdict.decided_at
        return next((each for each in self.checks or () if each.labelled == decided_at), None)

    @property
    def has_dropped(self) -> bool:
        """In a spot check: clearly below its last calibration, or clearly below a requirement."""
        check = self.spot_check
        return check is not None and (check.outcome == "fell" or self.verdict.status == "fail")

    @property
    def auto_accept_threshold(self) -> float | None:
        """The verified threshold, unless it is stale or accepts all that a failing judge says."""
        verified, standing = self.calibration.certified, self.verdict.standing
        covers_all = verified.coverage is not None and verified.coverage.value == 1
        accepts_all = covers_all or len(self.calibration.levels) == 1
        is_unsafe = standing == "stale" or (standing == "fail" and accepts_all)
        return None if is_unsafe else verified.threshold

    @property
    def auto_accept_warning(self) -> Message | None:
        return None if self.verdict.standing == "pass" else NOT_PASSED

    @property
    def price(self) -> float | None:
        """The cost of 1,000 items, if it is known."""
        return self.cost.per_thousand_items if self.cost else None

    @property
    def unbeaten_member(self) -> str | None:
        """For a jury: its best member, unless the jury is clearly better."""
        best = self.jury.best_member if self.jury else None
        return best.name if best and best.outcome != "better" else None

    @property
    def jury_conclusion(self) -> Message | None:
        """Whether a jury beats its best member, and when and where that was measured."""
        if not (self.jury and (best := self.jury.best_member)):
            return None
        if self.verdict.stale:
            return WHEN_CALIBRATED(conclusion=best.conclusion)
        return NOT_HELD_OUT(conclusion=best.conclusion) if self.sealed else best.conclusion

    @property
    def weighs_both_orders(self) -> bool:
        """A jury of pairs. Its figures on swaps come from votes that are not its verdicts."""
        return bool(self.jury and self.swap and self.swap.fractions)

    @property
    def too_many_flips(self) -> float | None:
        """The share of pairs whose verdict changes on a swap, if that calls for a better prompt."""
        kept = self.swap.consistency.value if self.swap else None
        return 1 - kept if kept is not None and round(1 - kept, 9) > MANY_FLIPS else None


class QuestionResult(QuestionFindings):
    judges: Mapping[str, JudgeResult]

    @property
    def ranked(self) -> list[tuple[str, JudgeResult]]:
        """The most accurate first, whatever order the stored JSON kept."""
        return sorted(self.judges.items(), key=lambda each: (each[1].rank or 0, each[0]))

    @property
    def by_merit(self) -> list[tuple[str, JudgeResult]]:
        """The judge to use comes first: the cheapest that passes, where costs are known."""
        chosen = self.chosen_for_cost
        return sorted(self.by_agreement, key=lambda each: each[0] != chosen)

    @property
    def cheapest(self) -> str | None:
        """Of the judges that pass and whose cost is known. Of equals, the better judge."""
        costs = {
            name: judge.price
            for name, judge in self.by_agreement
            if judge.verdict.standing == "pass" and judge.price is not None
        }
        return min(costs, key=costs.__getitem__, default=None)

    @property
    def chosen_for_cost(self) -> str | None:
        """The cheapest, if it is known to cost less than the leader and its pass is as firm."""
        if (name := self.cheapest) is None:
            return None
        first, leader = self.by_agreement[0]
        is_weaker = self.judges[name].verdict.warnings and not leader.verdict.warnings
        return None if name == first or leader.price is None or is_weaker else name

    @property
    def by_agreement(self) -> list[tuple[str, JudgeResult]]:
        """By result, then by the headline figure. Accuracy would favour the commonest label."""

        def merit(judge: JudgeResult) -> tuple[int, float, float]:
            score = (judge.figure(self.section.headline).value or 0) * (judge.coverage.value or 0)
            order = (judge.spearman.value or 0) if judge.is_only_ranked else 0
            own = WORST_FIRST.index(judge.verdict.status), round(score, 12), order
            if member := judge.unbeaten_member:
                status, its_score, _ = merit(self.judges[member])
                # The member costs less, so the jury comes first only with a better result.
                return min(own, (status, its_score, -1)) if status == own[0] else own
            return own

        return sorted(self.ranked, key=lambda each: merit(each[1]), reverse=True)

    def higher_than(self, name: str) -> str | None:
        """The judge that shows the highest headline figure, if that is above this judge's."""
        key = self.section.headline
        shown = {each: judge.deciding.figure(key).value or 0 for each, judge in self.by_agreement}
        top = max(shown, key=shown.__getitem__)
        return top if round(shown[top] - shown[name], 12) > 0 else None

    @property
    def sampling_warnings(self) -> list[Message]:
        """Those that qualify every judge's verdict, and so go wherever one is given."""
        return [each for each in self.warnings if each.code == NOT_RANDOM.code]

    def headline_of(self, judge: JudgeResult) -> str:
        return "spearman" if judge.is_only_ranked else self.section.headline

    def required_by(self, required: Requirements) -> float | None:
        """What is asked of the headline figure."""
        section = self.section
        setting = next(
            name for name, key in section.requirements.items() if key == section.headline
        )
        level: float | None = getattr(required, setting)
        return level


class RunResult(Finding):
    run: RunFacts
    schemes: Mapping[str, QuestionResult]

    @property
    def verdicts(self) -> dict[tuple[str, str], JudgeVerdict]:
        """By the names of the question and the judge."""
        return {
            (scheme, name): judge.verdict
            for scheme, question in self.schemes.items()
            for name, judge in question.ranked
        }

    def cost_of_all_questions(self, name: str) -> float | None:
        """Of 1,000 items, for one judge."""
        costs = [question.judges[name].cost for question in self.schemes.values()]
        return total([each.per_thousand_items if each else None for each in costs])

    @property
    def is_spot_check(self) -> bool:
        return self.run.sample.strategy == "spot_check"


def decide_question(question: Question, run: RunFacts) -> QuestionResult:
    question = at_latest_level(question)
    found, judges = measure_question(question), {}
    for judge in question.evidence.judges:
        figures, holdout = found.judges[judge.name], _opened_for(question, judge)
        verdict = verdict_on(judge.name, found, holdout, run)
        judges[judge.name] = JudgeResult(**figures.set_fields, sealed=holdout, verdict=verdict)
        if verdict.standing == "pass" and (tried := try_fewer_votes(question, judge, found)):
            judges[judge.name] = judges[judge.name].model_copy(update={"fewer_votes": tried})
    return QuestionResult(**found.model_copy(update={"judges": judges}).set_fields)


def decide_holdout(question: Question, judge: JudgeFacts, chosen: JudgeFindings) -> HoldoutResult:
    """`chosen` is from the other items. What was fitted there is tested here, as it is."""
    judge = judge.frozen_at(question.scheme.name, chosen.threshold, chosen.jury_fit)
    found = measure_holdout(question, judge, chosen.calibration)
    section = section_for(question.scheme.kind)
    verdict = hold_against(question.config.requirements, section, found)
    return HoldoutResult(**found.set_fields, verdict=verdict)


def _opened_for(question: Question, judge: JudgeFacts) -> HoldoutResult | None:
    holdout = question.evidence.holdout
    if stored := holdout.results.get(judge.fingerprint, {}).get(question.scheme.wording):
        found = HoldoutResult.model_validate(stored)
        # A fresh or larger sample is there to give a new answer, so an old test cannot decide it.
        if not holdout.items or found.sample_id not in (None, holdout.sample_id):
            return None
        # More labels can move a threshold or weights, and the held-out set has not tested those.
        cut, jury = question.threshold_of(judge), question.jury_of(judge)
        is_same_cut = found.threshold == (cut.value if cut else None)
        is_same = is_same_cut and found.jury_fit == (jury.fit if jury else None)
        return found if found.k in (None, judge.provenance.k) and is_same else None
    return None
