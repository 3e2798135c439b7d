"""A judge's errors in a batch beside those in its calibration: the carried rate, and its check."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from blindcal.analysis.evidence import JudgeFacts
from blindcal.analysis.question import Answer, Comparison, Question
from blindcal.analysis.rates import measure_rates
from blindcal.schemes.base import Scheme
from blindcal.stats.carry_over import ErrorRates, carried_share, errs_differently
from blindcal.stats.figure import Figure
from blindcal.stats.stratified_test import same_shares_p

Outcome = Callable[[Answer, Answer], bool]
"""Something that is true or not of a human label and its verdict."""


def can_carry(scheme: Scheme) -> bool:
    """Where a label competes with several others, its false alarms depend on their mix."""
    return not is_exclusive(scheme) or len(scheme.label_names) == 2


def count_checks(scheme: Scheme) -> int:
    return len(_checked_labels(scheme)) if can_carry(scheme) else 1


@dataclass(frozen=True)
class ThenAndNow:
    """One judge on one question, in the calibration and in the batch."""

    then: Question
    calibrated: JudgeFacts
    now: Question
    judge: JudgeFacts

    def at(self, tail: float) -> Self:
        if tail == self.now.tail:
            return self
        return replace(self, then=replace(self.then, tail=tail), now=replace(self.now, tail=tail))

    def carried(self, label: str) -> Figure:
        """The interval allows the items without a verdict to have any label."""
        verdicts, items = self.now.labels_of(self.judge), self.now.asked_of(self.judge)
        answered = np.array([item.key in verdicts for item in items], bool)
        labels_in = self.now.scheme.labels_in
        says_so = [label in labels_in(verdicts[e.key]) for e in items if e.key in verdicts]
        design = self.now.judged_design(self.judge)[answered]
        found = carried_share(self._errors(self.old, label), np.array(says_so, bool), design)
        if found.low is None or found.high is None or answered.all():
            return found
        share = float(answered.mean())
        return replace(found, low=found.low * share, high=found.high * share + 1 - share)

    @property
    def can_be_checked(self) -> bool:
        if not (self.old.keys and self.new.keys):
            return False
        return not is_exclusive(self.now.scheme) or bool({*self.old.gold} & {*self.new.gold})

    @property
    def has_changed(self) -> bool:
        scheme, old, new = self.now.scheme, self.old, self.new
        if not can_carry(scheme):
            outcomes = _outcomes(scheme)
            least = min(
                same_shares_p(*(_by_gold(scheme, c, e) for c in (old, new))) for e in outcomes
            )
            return least < 2 * self.now.tail / len(outcomes)
        rates = self.now.once(measure_rates, self.judge)
        return any(
            errs_differently(
                self._errors(old, label),
                self._errors(new, label),
                self.carried(label),
                rates[label].corrected,
            )
            for label in _checked_labels(scheme)
        )

    @property
    def old(self) -> Comparison:
        return self.then.compare(self.calibrated)

    @property
    def new(self) -> Comparison:
        return self.now.compare(self.judge)

    def _errors(self, compared: Comparison, label: str) -> ErrorRates:
        labels_in = self.now.scheme.labels_in
        return ErrorRates(
            np.array([label in labels_in(gold) for gold in compared.gold], bool),
            np.array([label in labels_in(each.label) for each in compared.verdicts], bool),
            compared.design,
        )


def is_exclusive(scheme: Scheme) -> bool:
    return scheme.kind not in ("multiselect", "span")


def _checked_labels(scheme: Scheme) -> list[str]:
    """Of two labels, each mirrors the other."""
    return scheme.label_names[:1] if is_exclusive(scheme) else scheme.label_names


def _outcomes(scheme: Scheme) -> list[Outcome]:
    """How often each happens, given the human label, stays the same if only the rates move."""
    if points := scheme.ratings:
        return [
            lambda gold, said: points[said] > points[gold],
            lambda gold, said: points[said] < points[gold],
        ]

    def says(label: str) -> Outcome:
        return lambda _, said: bool(said == label)

    return [lambda gold, said: bool(said != gold), *map(says, scheme.label_names)]


def _by_gold(scheme: Scheme, compared: Comparison, outcome: Outcome) -> list[list[int]]:
    """For each human label, the items with and without the outcome."""
    pairs = zip(compared.gold, compared.verdicts, strict=True)
    happened = np.array([outcome(gold, verdict.label) for gold, verdict in pairs], bool)
    return [
        ErrorRates(
            np.array([gold == label for gold in compared.gold], bool), happened, compared.design
        ).effective_counts(True)
        for label in scheme.label_names
    ]
