"""Special functions. SciPy takes as long to load as a small report takes to work out.

So the few that every report needs are here, tested against SciPy, and the others load it when used.
"""

from math import exp, lgamma, log, log1p, sqrt

import numpy as np

from blindcal.stats.figure import Floats


def logistic(odds: Floats) -> Floats:
    """From log-odds to chances."""
    return np.asarray(1 / (1 + np.exp(-np.maximum(odds, -700))))


def beta_cdf(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function, to nine decimal places."""
    is_low = x < (a + 1) / (a + b + 2)
    return _lower_tail(a, b, x) if is_low else 1 - _lower_tail(b, a, 1 - x)


def student_cdf(freedom: float, t: float) -> float:
    tail = beta_cdf(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2
    return tail if t < 0 else 1 - tail


def student_quantile(freedom: float, share: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, share))


def normal_quantile(share: float) -> float:
    from scipy.special import ndtri

    return float(ndtri(share))


def _lower_tail(a: float, b: float, x: float) -> float:
    """By its continued fraction, worked out from the far end."""
    if x <= 0:
        return 0.0
    rest = 1.0
    for m in range(50 + int(2 * sqrt(a + b)), 0, -1):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        rest = 1 + even / (1 + odd / rest)
    front = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a
    return front / (1 - (a + b) * x / (a + 1) / rest)
