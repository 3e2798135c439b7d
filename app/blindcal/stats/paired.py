"""Two judges on the same items."""

import numpy as np
from scipy.special import bdtr

from blindcal.stats.design import Design
from blindcal.stats.figure import Figure, Flags, Floats
from blindcal.stats.means import draw_means


def difference(first: Floats | Flags, second: Floats | Flags, design: Design) -> Figure:
    """The mean of first − second, for scores from 0 to 1.

    Half a pseudo-item goes to each kind of disagreement, as in Agresti and Min's interval.
    """
    gaps = np.asarray(first, float) - np.asarray(second, float)
    means = draw_means(gaps, [[-1], [0], [1]], design, gaps, np.array([1.0, 2, 1]))
    return means.figure(lambda each: each[:, 0])


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the items that just one of the two got right."""
    discordant = only_first + only_second
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), discordant, 0.5)))
