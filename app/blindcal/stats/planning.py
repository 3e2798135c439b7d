"""What a number of labels buys, and how many more a decision needs."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache, lru_cache
from math import ceil, floor, log10

import numpy as np

from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.figure import Codes, Figure, Floats
from blindcal.stats.proportion import wilson
from blindcal.stats.rates import Census, corrected_share

RIGHT = 0.9
RARE = 0.1


@dataclass(frozen=True)
class RatePlan:
    """What is assumed of a study, to find the margin of its corrected rate before labelling."""

    items: int
    rate: float
    sensitivity: float
    specificity: float
    judges_all: bool = True
    """False where only the sample gets verdicts, so that a judge saves no labels."""
    held_out: float = 0
    """The share of the sample that the report leaves out."""

    @lru_cache(256)  # noqa: B019 (it lays out every item, and the wizard asks at every key press)
    def margin(self, size: int) -> float:
        """Half the interval's width, in a random sample that has just the expected counts."""
        labelled = max(round(size * (1 - self.held_out)), 1)
        if not self.judges_all:
            low, high = wilson(self.rate, labelled)
            return (high - low) / 2
        shares = _joint(self.rate, self.sensitivity, self.specificity)
        cells = np.r_[_typical_cells(shares, labelled), _typical_cells(shares, self.items - size)]
        census = Census(Design.simple(len(cells)), np.arange(labelled), Design.simple(labelled))
        verdicts, truths = cells % 2, cells[:labelled] // 2 * 1.0
        found = corrected_share(census, np.zeros_like(cells), verdicts, verdicts == 1, truths)
        return ((found.figure.high or 1) - (found.figure.low or 0)) / 2

    @lru_cache(256)  # noqa: B019 (the wizard asks again at every key press)
    def size_for(self, margin: float) -> int | None:
        """A round sample size that gives this margin. None if labelling every item does not."""
        sizes = sorted({min(_round_up(size), self.items) for size in np.geomspace(20, 1e7, 2000)})
        if self.margin(self.items) > margin:
            return None
        return sizes[bisect_left(sizes[:-1], True, key=lambda size: self.margin(size) <= margin)]


@cache
def margins_at(size: int) -> dict[str, float]:
    """Half the interval's width, for a judge with 90% accuracy on two labels."""
    even, skewed = _typical_table(size, 0.5), _typical_table(size, RARE)
    figures = {
        "accuracy": even.accuracy(),
        "kappa": even.cohen_kappa(),
        "kappa_if_rare": skewed.cohen_kappa(),
    }
    return {name: ((each.high or 1) - (each.low or 0)) / 2 for name, each in figures.items()}


def more_items_to_settle(figure: Figure, required: float) -> int | None:
    """If the estimate held, how many more items would move the interval off the requirement.

    An interval narrows with the root of n. None where the estimate is on the requirement itself.
    """
    if figure.value is None or figure.low is None or figure.high is None:
        return None
    distance = abs(figure.value - required)
    reach = figure.value - figure.low if figure.value > required else figure.high - figure.value
    if distance < 1e-3:
        return None
    return _round_up(max(figure.n * ((reach / distance) ** 2 - 1), 1))


def _round_up(count: float) -> int:
    """To two significant digits, and to tens."""
    step = 10 ** max(floor(log10(count)) - 1, 1)
    return int(ceil(count / step) * step)


def _joint(rate: float, sensitivity: float, specificity: float) -> Floats:
    """People's label by the judge's."""
    judged = [[specificity, 1 - specificity], [1 - sensitivity, sensitivity]]
    return np.asarray(np.array([[1 - rate], [rate]]) * judged)


def _typical_cells(shares: Floats, size: int) -> Codes:
    return np.searchsorted(shares.cumsum(), (np.arange(size) + 0.5) / max(size, 1))


def _typical_table(size: int, rare: float) -> Confusion:
    cells = _typical_cells(_joint(rare, RIGHT, RIGHT), size)
    return Confusion(cells // 2, cells % 2, 2, Design.simple(size))
