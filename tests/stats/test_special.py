from itertools import product

import numpy as np
import pytest
from scipy import special

from blindcal.stats.design import TAIL, Z
from blindcal.stats.paired import mcnemar
from blindcal.stats.special import beta_cdf, logistic, student_cdf

SIZES = [0.01, 0.5, 1, 2.7, 30, 199, 4_000.5, 100_000]


@pytest.mark.parametrize(("a", "b"), list(product(SIZES, SIZES)))
def test_the_beta_distribution_is_scipys(a, b):
    slowest = (a + 1) / (a + b + 2)
    quantiles = special.betaincinv(a, b, [1e-12, 0.001, 0.1, 0.5, 0.9, 0.999])
    for x in (0, 0.5, 0.9, 1, slowest, np.nextafter(slowest, 0), *quantiles):
        assert beta_cdf(a, b, x) == pytest.approx(special.betainc(a, b, x), abs=1e-9)


@pytest.mark.parametrize("freedom", [1, 2, 7.5, 29, 999, 100_000])
def test_students_distribution_is_scipys(freedom):
    for t in (-1e9, -12, -3, -1.7, -0.01, 0, 0.5, 2, 40):
        assert student_cdf(freedom, t) == pytest.approx(special.stdtr(freedom, t), rel=1e-8, abs=0)


def test_the_logistic_function_is_scipys():
    odds = np.array([-np.inf, -1e4, -30, -1, 0, 0.3, 50, 1e4, np.inf])
    assert logistic(odds) == pytest.approx(special.expit(odds), rel=1e-14, abs=1e-300)


@pytest.mark.parametrize("counts", [(0, 0), (0, 7), (5, 5), (40, 21), (9_800, 10_100)])
def test_mcnemars_test_is_scipys(counts):
    expected = min(1, 2 * special.bdtr(min(counts), sum(counts), 0.5))
    assert mcnemar(*counts) == pytest.approx(expected, rel=1e-9)


def test_z_belongs_to_the_usual_tail():
    assert special.ndtri(1 - TAIL) == pytest.approx(Z, rel=1e-15)
