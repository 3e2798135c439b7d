"""Two judges on the same items."""

from itertools import accumulate

import numpy as np

from blindcal.stats.confusion import ONE_LABEL
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import NO_ITEMS, draw_shares
from blindcal.stats.figure import Codes, Figure, Flags, Floats, ratio
from blindcal.stats.means import draw_means


def difference(first: Floats | Flags, second: Floats | Flags, design: Design) -> Figure:
    """The mean of first − second, for scores from 0 to 1.

    Half a pseudo-item goes to each kind of disagreement, as in Agresti and Min's interval.
    """
    gaps = np.asarray(first, float) - np.asarray(second, float)
    means = draw_means(gaps, [[-1], [0], [1]], design, gaps, np.array([1.0, 2, 1]))
    return means.figure(lambda each: each[:, 0])


def kappa_difference(codes: Codes, losses: Floats, design: Design) -> Figure:
    """The first judge's kappa minus the second's. A row of `codes` is: people, first, second.

    `losses` weighs each pair of labels: 0 or 1 for Cohen's kappa, squared gaps for quadratic.
    The pseudo-items are those on which just one judge, either one, gives the next label.
    """
    if not len(design):
        return Figure(note=NO_ITEMS)
    size, used = len(losses), np.unique(codes[:, 0])
    near = np.where(used + 1 < size, used + 1, used - 1)
    imagined = np.r_[np.c_[used, used, near], np.c_[used, near, used]]
    kinds, cells = np.unique(np.r_[codes, imagined], axis=0, return_inverse=True)
    cells, pseudo = np.split(cells.ravel(), [len(codes)])
    people, first, second = kinds.T

    def kappa(shares: Floats, judge: Codes) -> Floats:
        wanted, given = (shares @ np.eye(size)[each] for each in (people, judge))
        return 1 - ratio(shares @ losses[people, judge], (wanted @ losses * given).sum(axis=1))

    gains = (losses[people, second] - losses[people, first])[cells]
    shares = draw_shares(
        cells, np.bincount(pseudo, minlength=len(kinds)).astype(float), design, gains
    )
    return shares.figure(lambda each: kappa(each, first) - kappa(each, second), ONE_LABEL)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the items that just one of the two got right."""
    discordant = only_first + only_second
    fewer = range(min(only_first, only_second))
    ways = accumulate(fewer, lambda count, k: count * (discordant - k) // (k + 1), initial=1)
    return min(1.0, 2 * sum(ways) / (1 << discordant))
