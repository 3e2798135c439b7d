"""What a number of labels buys, and how many more a decision needs."""

from functools import cache
from math import ceil, floor, log10

import numpy as np

from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure

RIGHT = 0.9
RARE = 0.1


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
    more = max(figure.n * ((reach / distance) ** 2 - 1), 1)
    step = 10 ** max(floor(log10(more)) - 1, 1)
    return int(ceil(more / step) * step)


def _typical_table(size: int, rare: float) -> Confusion:
    shares = np.outer([1 - rare, rare], [1, 1]) * [[RIGHT, 1 - RIGHT], [1 - RIGHT, RIGHT]]
    cells = np.searchsorted(shares.cumsum(), (np.arange(size) + 0.5) / size)
    return Confusion(cells // 2, cells % 2, 2, Design.simple(size))
