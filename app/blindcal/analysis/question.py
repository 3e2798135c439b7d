"""One question's evidence, lined up item by item: people's answers, gold, weights and verdicts."""

from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar, TypeVarTuple

import numpy as np

from blindcal.analysis.evidence import Evidence, HumanAnswer, ItemFacts, JudgeFacts
from blindcal.analysis.juries import verdicts as juries
from blindcal.analysis.juries.ballots import Ballots
from blindcal.analysis.juries.fit import JuryFit
from blindcal.analysis.thresholds import NOT_FITTED, ON_A_SCALE, Threshold, fit_threshold
from blindcal.config.settings import JudgeCalibration, Settings
from blindcal.items.formats import Formats
from blindcal.items.plain import judged_texts
from blindcal.items.style import Style
from blindcal.messages import Message
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict
from blindcal.stats.design import TAIL, Design
from blindcal.stats.figure import Flags, Floats

MANY_TIES = 0.1

Answer = Any
"""A label, in the shape that its scheme gives it."""
Args = TypeVarTuple("Args")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Comparison:
    """One judge beside the gold."""

    judge: JudgeFacts
    keys: list[str]
    gold: list[Any]
    verdicts: list[Verdict]
    """In step with `keys` and `gold`: the items that have both."""
    answered: Flags
    """Which of all the gold items those are."""
    gold_design: Design
    stratified_on_verdicts: bool
    credit: Floats
    """How right each verdict is: 0 or 1, or for spans the item's own F1."""

    @property
    def right(self) -> Flags:
        return np.asarray(self.credit == 1)

    @cached_property
    def confidence(self) -> Floats:
        return np.array([verdict.confidence for verdict in self.verdicts], float)

    @cached_property
    def design(self) -> Design:
        return self.gold_design[self.answered]

    def over_all_gold(self, scores: Flags | Floats) -> Any:
        """Extends an outcome to every gold item, counting a missing verdict as wrong."""
        extended = np.zeros(len(self.answered), scores.dtype)
        extended[self.answered] = scores
        return extended


@dataclass(frozen=True)
class Question:
    evidence: Evidence
    scheme: Scheme
    adjudicated: bool = True
    """False gives the gold as it was before any adjudication."""
    tail: float = TAIL
    """The chance that each of its intervals leaves out on each side."""
    _computed: dict[tuple[object, ...], Any] = field(default_factory=dict, init=False, repr=False)

    def once(self, compute: Callable[[Self, *Args], Result], *args: *Args) -> Result:
        """`compute(self, *args)`, kept for the other analyses that need it."""
        if (key := (compute, *args)) not in self._computed:
            self._computed[key] = compute(self, *args)
        result: Result = self._computed[key]
        return result

    def afresh(self) -> Self:
        """For a passing computation, whose results would otherwise be kept as long as this is."""
        return replace(self)

    @cached_property
    def unadjudicated(self) -> "Question":
        return replace(self, adjudicated=False)

    @property
    def settings(self) -> Settings:
        return self.evidence.settings

    @property
    def config(self) -> JudgeCalibration:
        return self.settings.judge_calibration

    @cached_property
    def items(self) -> dict[str, ItemFacts]:
        """The sampled items, by key."""
        return {item.key: item for item in self.sample}

    @property
    def is_known_random(self) -> bool:
        """Imported labels may have been picked by hand, unless they cover every item."""
        evidence = self.evidence
        return evidence.sample.strategy != "imported" or len(self.answers) == len(evidence.items)

    @property
    def has_many_ties(self) -> bool:
        return len(self.gold) < (1 - MANY_TIES) * len(self.decisions)

    @cached_property
    def sample(self) -> list[ItemFacts]:
        return [item for item in self.evidence.items if item.stratum is not None]

    @cached_property
    def answers(self) -> dict[str, list[HumanAnswer]]:
        """By item, without answers given after seeing a verdict. No list is empty."""
        usable = {
            item.key: [
                answer for answer in self.answers_to(item) if answer.blindness != "unblinded"
            ]
            for item in self.sample
        }
        return {key: answers for key, answers in usable.items() if answers}

    @cached_property
    def raters(self) -> list[str]:
        return sorted({answer.rater for answers in self.answers.values() for answer in answers})

    @cached_property
    def by_person(self) -> dict[str, dict[str, Answer]]:
        """Each person's answers, by item."""
        given: dict[str, dict[str, Answer]] = {rater: {} for rater in self.raters}
        for key, answers in self.answers.items():
            for answer in answers:
                given[answer.rater][key] = answer.value
        return given

    @cached_property
    def design(self) -> Design:
        """In step with `answers`."""
        return self._design_of(self.answers)

    @cached_property
    def gold(self) -> dict[str, Answer]:
        return {key: value for key, value in self.decisions.items() if value is not None}

    @cached_property
    def decided_design(self) -> Design:
        """In step with `decisions`."""
        return self._design_of(self.decisions)

    @cached_property
    def gold_design(self) -> Design:
        """In step with `gold`. A tied item keeps its weight, standing for others that would tie."""
        decided = np.array([value is not None for value in self.decisions.values()], bool)
        return self.decided_design[decided]

    def verdicts(self, judge: JudgeFacts) -> dict[str, Verdict]:
        """Only those that have a label."""
        return self.once(_with_labels, judge)

    def labels_of(self, judge: JudgeFacts) -> dict[str, Answer]:
        return self.once(_labels, judge)

    def all_verdicts(self, judge: JudgeFacts) -> dict[str, Verdict]:
        """Also those without a label, whose votes were unreadable or abstained.

        Where a threshold or a jury is fitted on these labels, their items are cross-fitted.
        """
        return self.once(Question._verdicts, judge)

    def _verdicts(self, judge: JudgeFacts) -> dict[str, Verdict]:
        if jury := self.jury_of(judge):
            return jury.applied(self.ballots_of(judge))
        return self.cut(judge, self.threshold_of(judge))

    def dealt_verdicts(self, judge: JudgeFacts) -> dict[str, Verdict]:
        """For corrections, which hold only if labelled and unlabelled items get verdicts alike."""
        return self.once(Question._dealt_verdicts, judge)

    def _dealt_verdicts(self, judge: JudgeFacts) -> dict[str, Verdict]:
        if (jury := self.jury_of(judge)) and jury.cross_fitted:
            ballots = self.ballots_of(judge)
            return jury.dealt_over(ballots.keys).applied(ballots)
        if (threshold := self.threshold_of(judge)) and threshold.cross_fitted:
            return self.cut(judge, threshold.dealt_over(self.scores_of(judge)))
        return self.all_verdicts(judge)

    def cut(self, judge: JudgeFacts, threshold: Threshold | None) -> dict[str, Verdict]:
        stored = judge.verdicts.get(self.scheme.name, {})
        sides = judge.scoring and judge.scoring.sides(self.scheme)
        return threshold.applied(stored, sides) if threshold and sides else stored

    def gives_scores(self, judge: JudgeFacts) -> bool:
        return judge.scoring is not None and judge.scoring.applies_to(self.scheme)

    def scores_of(self, judge: JudgeFacts) -> dict[str, float]:
        stored = judge.verdicts.get(self.scheme.name, {})
        return {key: each.score for key, each in stored.items() if each.score is not None}

    def unit_scores_of(self, judge: JudgeFacts) -> dict[str, float]:
        """Between −1 and 1, for correlations: the square of a huge score would overflow."""
        scores = self.scores_of(judge)
        largest = max(map(abs, scores.values()), default=0) or 1
        return {key: score / largest for key, score in scores.items()}

    def threshold_of(self, judge: JudgeFacts) -> Threshold | None:
        """None for a judge that gives labels."""
        return self.once(Question._threshold, judge)

    def _threshold(self, judge: JudgeFacts) -> Threshold | None:
        if judge.scoring is None or not self.gives_scores(judge):
            return None
        if (sides := judge.scoring.sides(self.scheme)) is None:
            return Threshold(why_none=ON_A_SCALE)
        if (fixed := judge.scoring.threshold_on(self.scheme)) != "auto":
            return Threshold(fixed)
        if self.scheme.name in judge.frozen_thresholds:
            value = judge.frozen_thresholds[self.scheme.name]
            return Threshold(value, NOT_FITTED if value is None else None, is_frozen=True)
        # A spot check tests the judge as it was calibrated, threshold and all.
        then = self.evidence.baselines.get((self.scheme.name, judge.name))
        if then and then.threshold is not None and then.positive == sides[1]:
            return Threshold(then.threshold, is_frozen=True)
        return fit_threshold(self.scores_of(judge), self.gold, self.gold_design, sides)

    def jury_of(self, judge: JudgeFacts) -> juries.Jury | None:
        """None for a single judge."""
        return self.once(Question._jury, judge) if judge.is_jury else None

    def _jury(self, judge: JudgeFacts) -> juries.Jury:
        if not self.scheme.has_one_label:
            return juries.Jury(why_none=juries.OTHER_TYPE)
        if (fit := self._frozen_fit(judge)) or self.scheme.name in judge.frozen_fits:
            return juries.Jury(fit, None if fit else juries.NOT_FITTED, is_frozen=True)
        return juries.fit_jury(self.scheme, self.ballots_of(judge), self.gold, self.gold_design)

    def _frozen_fit(self, judge: JudgeFacts) -> JuryFit | None:
        then = self.evidence.baselines.get((self.scheme.name, judge.name))
        is_same = then and then.fit and {*then.fit.labels} == {*self.scheme.label_names}
        return judge.frozen_fits.get(self.scheme.name, then.fit if then and is_same else None)

    def ballots_of(self, jury: JudgeFacts) -> Ballots:
        fit = self._frozen_fit(jury)
        names = fit.members if fit else jury.provenance.members
        labels = fit.labels if fit else self.scheme.label_names
        return self.once(_ballots, jury.members, tuple(names), tuple(labels))

    def why_no_verdicts(self, judge: JudgeFacts) -> Message | None:
        """Set where it has no threshold, or no weights. It is then neither right nor wrong."""
        fitted = self.jury_of(judge) or self.threshold_of(judge)
        return fitted.why_none if fitted else None

    def as_shipped(self, judge: JudgeFacts) -> JudgeFacts:
        """With one fit for every item, as in final labels. Itself, if nothing is fitted."""
        return self.once(Question._as_shipped, judge)

    def _as_shipped(self, judge: JudgeFacts) -> JudgeFacts:
        if (jury := self.jury_of(judge)) and jury.cross_fitted:
            return judge.frozen_at(self.scheme.name, None, jury.fit)
        threshold = self.threshold_of(judge)
        if not (threshold and threshold.cross_fitted):
            return judge
        return judge.frozen_at(self.scheme.name, threshold.value)

    def judged_design(self, judge: JudgeFacts) -> Design:
        """In step with `asked_of`. Weights matter only where just the sample was judged."""
        return self.once(Question._judged_design, judge)

    def _judged_design(self, judge: JudgeFacts) -> Design:
        items = self.asked_of(judge)
        if self.config.sample_only:
            return self._design_of({item.key for item in items})
        design = Design.stratified([""] * len(items), {"": len(items)}, self.groups_of(items))
        return replace(design, tail=self.tail)

    def asked_of(self, judge: JudgeFacts) -> list[ItemFacts]:
        """The items on which a judge should have a verdict."""
        if self.config.sample_only:
            return self.sample
        if not judge.may_be_partial:
            return self.evidence.items
        # A file of verdicts may cover part of the data, but it must cover the sample.
        found = {key for each in judge.members or [judge] for key in self.all_verdicts(each)}
        return [
            item for item in self.evidence.items if item.stratum is not None or item.key in found
        ]

    @cached_property
    def formats(self) -> Formats:
        return self.settings.item_properties.part_formats

    def styles_of(self, item: ItemFacts) -> list[Style]:
        """Those of a pair's two answers, or of the one text."""
        return self.once(_styles_of, item)

    def systems_of(self, item: ItemFacts) -> list[str]:
        """Who wrote each answer of a pair, or the one text. Empty if the data does not say."""
        names = [item.fields[key] for key in self.settings.item_properties.system_keys]
        return names if item.content.responses or not names else [" / ".join(names)]

    def defines_strata(self, judge: JudgeFacts) -> bool:
        is_fitted = judge.scoring and judge.scoring.threshold_on(self.scheme) == "auto"
        if is_fitted and self.gives_scores(judge):
            return False  # the strata are bands of its scores, which may hold either verdict
        return self.evidence.sample.stratified_on == (judge.fingerprint, self.scheme.name)

    def compare(self, judge: JudgeFacts) -> Comparison:
        return self.once(Question._compare, judge)

    def _compare(self, judge: JudgeFacts) -> Comparison:
        verdicts = self.verdicts(judge)
        both = [key for key in self.gold if key in verdicts]
        return Comparison(
            judge=judge,
            keys=both,
            gold=[self.gold[key] for key in both],
            verdicts=[verdicts[key] for key in both],
            answered=np.array([key in verdicts for key in self.gold], bool),
            gold_design=self.gold_design,
            stratified_on_verdicts=self.defines_strata(judge),
            credit=np.array(
                [self.scheme.credit(verdicts[key].label, self.gold[key]) for key in both], float
            ),
        )

    def is_done(self, key: str) -> bool:
        """Whether an item has all its labels, so that showing its verdict unblinds nobody."""
        wanted = self.config.human.num_raters if self.items[key].in_overlap else 1
        given = self.evidence.answers
        return all(len(given.get(s.name, {}).get(key, ())) >= wanted for s in self.settings.schemes)

    def answers_to(self, item: ItemFacts) -> list[HumanAnswer]:
        return self.evidence.answers.get(self.scheme.name, {}).get(item.key, [])

    @cached_property
    def adjudications(self) -> dict[str, HumanAnswer]:
        decided = self.evidence.adjudications.get(self.scheme.name, {}) if self.adjudicated else {}
        return {key: value for key, value in decided.items() if key in self.answers}

    @cached_property
    def decisions(self) -> dict[str, Answer]:
        """The gold, or None for a tie, of each item that has an answer that can be gold."""
        rule = self.config.human
        decisions = {}
        for key, answers in self.answers.items():
            values = [
                each.value for each in answers if each.rater == (rule.gold_rater or each.rater)
            ]
            if key in self.adjudications:
                decisions[key] = self.adjudications[key].value
            elif values:
                majority = rule.gold == "majority"
                decisions[key] = self.scheme.majority(values) if majority else values[0]
        return decisions

    def _design_of(self, keys: Container[str]) -> Design:
        items = [item for item in self.sample if item.key in keys]
        strata = [str(item.stratum) for item in items]
        design = Design.stratified(strata, self.evidence.sample.strata, self.groups_of(items))
        return replace(design, tail=self.tail)

    def groups_of(self, items: list[ItemFacts]) -> list[Hashable]:
        column = self.settings.item_properties.group_key or ""
        # An item with no group stands alone; the tuple cannot equal a group's name.
        return [item.fields.get(column) or (item.key,) for item in items]


def _with_labels(question: Question, judge: JudgeFacts) -> dict[str, Verdict]:
    found = question.all_verdicts(judge)
    return {key: verdict for key, verdict in found.items() if verdict.label is not None}


def _labels(question: Question, judge: JudgeFacts) -> dict[str, Answer]:
    return {key: verdict.label for key, verdict in question.verdicts(judge).items()}


def _ballots(
    question: Question, judges: tuple[JudgeFacts, ...], names: Iterable[str], labels: Iterable[str]
) -> Ballots:
    voters = judges if question.scheme.has_one_label else ()
    return Ballots.of(question.scheme, voters, list(names), list(labels))


def _styles_of(question: Question, item: ItemFacts) -> list[Style]:
    return list(map(Style.of, judged_texts(item.content, question.formats)))
