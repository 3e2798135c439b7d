import krippendorff
import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

from blindcal.stats.agreement import agreement, tally
from blindcal.stats.design import Design
from blindcal.stats.means import pearson, spearman
from blindcal.stats.ordinal import OrdinalConfusion


def ratings(seed, raters=2, n=80):
    rng = np.random.default_rng(seed)
    return np.clip(rng.integers(0, 5, n) + rng.integers(-1, 2, (raters, n)), 0, 4)


@pytest.mark.parametrize("seed", range(5))
def test_weighted_figures_equal_scikit_learns(seed):
    people, judge = ratings(seed)
    design = Design.stratified(["a", "b"] * 40, {"a": 900, "b": 100})
    table = OrdinalConfusion(people, judge, 5, design, points=np.arange(1.0, 6))
    weighted = {"sample_weight": design.weights}
    kappa = metrics.cohen_kappa_score(people, judge, weights="quadratic", **weighted)
    assert table.quadratic_kappa().value == approx(kappa)
    assert table.mae().value == approx(metrics.mean_absolute_error(people, judge, **weighted))


@pytest.mark.parametrize("seed", range(5))
def test_correlations_equal_scipys(seed):
    people, judge = ratings(seed).astype(float)
    design = Design.simple(80)
    assert pearson(people, judge, design).value == approx(stats.pearsonr(people, judge)[0])
    assert spearman(people, judge, design).value == approx(stats.spearmanr(people, judge)[0])


@pytest.mark.parametrize("seed", range(5))
def test_ordinal_alpha_with_missing_ratings_equals_krippendorffs(seed):
    given = ratings(seed, raters=4)
    given[np.random.default_rng(seed).random(given.shape) < 0.3] = -1
    theirs = krippendorff.alpha(np.where(given < 0, np.nan, given), level_of_measurement="ordinal")
    ours = agreement(tally(given, 5), Design.simple(80), ordinal=True)["krippendorff_alpha"]
    assert ours.value == approx(theirs)


def test_a_side_that_never_varies_has_no_correlation():
    figure = pearson(np.ones(5), np.arange(5.0), Design.simple(5))
    assert figure.value is None and "is constant" in figure.note
