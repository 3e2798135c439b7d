import numpy as np
import statsmodels.api as sm
from pytest import approx

from blindcal.stats import regression
from blindcal.stats.design import Design


def test_it_matches_statsmodels_but_for_the_imagined_misses(monkeypatch):
    monkeypatch.setattr(regression, "UNSEEN_MISSES", 0)
    x, other, noise = np.random.default_rng(0).normal(size=(3, 60))
    columns, y = [x, other, np.ones(60)], x + other + noise
    design = Design.stratified(["a"] * 20 + ["b"] * 40, {"a": 500, "b": 100})
    ours = regression.slope(y, columns, design)
    theirs = sm.WLS(y, np.column_stack(columns), design.weights).fit(cov_type="HC3")
    assert (ours.value, ours.error) == approx((theirs.params[0], theirs.bse[0]))


def test_a_column_that_the_others_explain_has_no_slope():
    x = np.arange(20.0)
    assert regression.slope(x, [x, 2 * x], Design.simple(20)) is None
