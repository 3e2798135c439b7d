"""Fisher's exact test over several strata: the exact form of Cochran, Mantel and Haenszel's."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln, softmax


def same_shares_p(old: Sequence[Sequence[int]], new: Sequence[Sequence[int]]) -> float:
    """The two-sided p that each stratum's share is unchanged. A row is its hits and misses."""
    chances, observed = np.ones(1), 0
    for (hits, misses), (new_hits, new_misses) in zip(old, new, strict=True):
        moved = np.arange(-min(hits, new_misses), min(misses, new_hits) + 1)
        tables = np.array([hits + moved, misses - moved, new_hits - moved, new_misses + moved])
        chances = np.convolve(chances, softmax(-gammaln(tables + 1).sum(axis=0)))
        observed += min(hits, new_misses)
    return min(float(chances[chances <= chances[observed] * (1 + 1e-7)].sum()), 1)
