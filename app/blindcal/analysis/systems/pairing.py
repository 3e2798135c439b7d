"""One system minus another: input by input where they answered the same ones, or else overall."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from blindcal.analysis.outcomes import OutcomeVariable
from blindcal.analysis.systems.subsets import FEWEST_LABELS, corrected, judge_only
from blindcal.stats.design import Design
from blindcal.stats.differences import mean_difference, paired_difference, without_ties
from blindcal.stats.figure import Codes, Figure, Flags, Floats, ratio
from blindcal.stats.rates import Census

MOST = 0.5


@dataclass(frozen=True, eq=False)
class Answers:
    """One system's answers. Each array has an entry for every input, whoever answered it."""

    outcome: OutcomeVariable
    inputs: int

    @cached_property
    def raw_figure(self) -> Figure:
        return judge_only(self.outcome)

    @cached_property
    def figure(self) -> Figure:
        return corrected(self.outcome)

    @cached_property
    def weights(self) -> Floats:
        return self._by_input(self.outcome.census.design.weights)

    @cached_property
    def raw(self) -> Floats:
        return self._by_input(self.outcome.raw)

    @cached_property
    def predicted(self) -> Floats:
        return self._by_input(self.outcome.filled)

    @cached_property
    def truths(self) -> Floats:
        outcome, census = self.outcome, self.outcome.census
        truths = np.full(len(census.design), np.nan)
        if outcome.label_count:
            truths[census.labelled] = without_ties(outcome.truths, census.sample)
        return self._by_input(truths)

    @cached_property
    def strata(self) -> Codes:
        strata = np.zeros(self.inputs, np.intp)
        np.maximum.at(strata, self.outcome.census.design.groups, self.outcome.strata)
        return strata

    def _by_input(self, values: Floats) -> Floats:
        """The mean, where an input was answered more than once. NaN where there is no value."""
        known = ~np.isnan(values)
        groups = self.outcome.census.design.groups[known]
        counts = np.bincount(groups, minlength=self.inputs).astype(float)
        return ratio(np.bincount(groups, values[known], self.inputs).astype(float), counts)


@dataclass(frozen=True, eq=False)
class Pairing:
    first: Answers
    second: Answers

    @cached_property
    def shared(self) -> Flags:
        """The inputs that both answered."""
        return np.asarray(~np.isnan(self.first.weights + self.second.weights))

    @property
    def answered(self) -> list[int]:
        return [int((~np.isnan(each.weights)).sum()) for each in (self.first, self.second)]

    @property
    def has_same_inputs(self) -> bool:
        return bool(self.shared.sum() >= MOST * min(self.answered))

    @property
    def has_enough_labels(self) -> bool:
        return min(self.first.outcome.label_count, self.second.outcome.label_count) >= FEWEST_LABELS

    @cached_property
    def is_paired(self) -> bool:
        """It depends on which answers have labels, and never on what the labels say."""
        if not (self.has_same_inputs and self.has_enough_labels):
            return self.has_same_inputs
        touched = ~np.isnan(np.fmax(self.first.truths, self.second.truths))[self.shared]
        labelled = ~np.isnan(self._truths)
        is_complete = labelled.sum() >= max(MOST * touched.sum(), FEWEST_LABELS)
        return bool(
            is_complete and np.isin(self._design.strata, self._design.strata[labelled]).all()
        )

    def judge_only(self) -> Figure:
        if self.is_paired:
            differences = (self.first.raw - self.second.raw)[self.shared]
            if (known := ~np.isnan(differences)).any():
                return mean_difference(differences[known], self._design[known], self._span)
        return _minus(self.first.raw_figure, self.second.raw_figure)

    def corrected(self) -> Figure:
        if not (self.is_paired and self.has_enough_labels):
            return _minus(self.first.figure, self.second.figure)
        design, labelled = self._design, np.flatnonzero(~np.isnan(self._truths))
        strata = design.strata[labelled]
        weights = np.bincount(design.strata, design.weights)[strata] / np.bincount(strata)[strata]
        census = Census(design, labelled, replace(design[labelled], weights=weights))
        predicted = (self.first.predicted - self.second.predicted)[self.shared]
        return paired_difference(census, predicted, self._truths[labelled], self._span)

    @property
    def _span(self) -> float:
        low, high = self.first.outcome.bounds
        return high - low

    @cached_property
    def _truths(self) -> Floats:
        return (self.first.truths - self.second.truths)[self.shared]

    @cached_property
    def _design(self) -> Design:
        """Of the shared inputs. Their chance of being labelled depends on both answers' strata."""
        first, second = self.first, self.second
        both = (first.strata * (second.strata.max() + 1) + second.strata)[self.shared]
        weights = (first.weights + second.weights)[self.shared] / 2
        strata, tail = np.unique(both, return_inverse=True)[1], first.outcome.census.design.tail
        return Design(strata, weights, np.arange(len(both)), tail=tail)


def _minus(first: Figure, second: Figure) -> Figure:
    difference = first.minus(second)
    why = next((each.note for each in (first, second) if each.low is None), None)
    return replace(difference, n=first.n + second.n, note=why)
