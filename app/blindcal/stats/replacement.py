"""The alternative annotator test (Calderon, Reichart and Dror, 2025).

Each person is held out in turn. On each of their items, they and the judge are both scored against
the remaining people.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.figure import Codes, Figure, Flags, Floats
from blindcal.stats.proportion import wilson
from blindcal.stats.special import student_cdf

FEWEST_ITEMS = 30
FALSE_DISCOVERY_RATE = 0.05
ROUNDING = 1e-9


class Duel(NamedTuple):
    """One held-out person against the judge."""

    items: Codes
    person: Floats
    judge: Floats
    """−∞ where the judge has no verdict: dropping those items would overestimate it."""


@dataclass(frozen=True)
class AltTest:
    duels: Sequence[Duel]
    design: Design
    epsilon: float
    """How much more often a person may win before the judge counts as worse."""

    def p_values(self) -> Floats:
        return np.array([self._p_value(duel) for duel in self.duels])

    def winning_rate(self) -> float:
        """The share of people whom the judge is shown to match. The test passes at a half."""
        return float(benjamini_yekutieli(self.p_values()).mean())

    def advantage_probability(self) -> Figure:
        """How often the judge scores at least as well as a person, averaged over people."""
        wins, weights = np.zeros((2, len(self.design)))
        for duel in self.duels:
            share = self.design.weights[duel.items] / self.design.weights[duel.items].sum()
            weights[duel.items] += share
            wins[duel.items] += share * (duel.judge >= duel.person - ROUNDING)
        used = weights > 0
        design, scores = replace(self.design, weights=weights)[used], wins[used] / weights[used]
        value = min(design.mean(scores), 1.0)
        size = design.effective_size(scores) * design.weight_efficiency
        return design.figure(value, *wilson(value, size, design.critical_value))

    def _p_value(self, duel: Duel) -> float:
        lead = duel.person - duel.judge
        losses = (lead > ROUNDING).astype(float) - (lead < -ROUNDING)
        design = self.design[duel.items]
        if design.group_count < 2:
            return 1.0
        gap, error = design.mean(losses) - self.epsilon, design.standard_error(losses)
        if error < ROUNDING:
            return float(gap >= 0)
        return student_cdf(design.group_count - 1, gap / error)


def benjamini_yekutieli(p_values: Floats, rate: float = FALSE_DISCOVERY_RATE) -> Flags:
    """Which tests to reject. SciPy has this too, but `scipy.stats` takes a second to load."""
    ranks = np.arange(1, len(p_values) + 1)
    ordered = np.sort(p_values)
    passing = ordered[ordered <= rate * ranks / (len(ranks) * (1 / ranks).sum())]
    return np.asarray(p_values <= passing.max(initial=-1))
