import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.multitest import multipletests

from blindcal.stats.calibration import noise_floor
from blindcal.stats.design import Design
from blindcal.stats.paired import mcnemar
from blindcal.stats.recalibration import platt, recalibrate
from blindcal.stats.replacement import benjamini_yekutieli
from blindcal.stats.selective import certify, select


def certified(*levels, max_error=0.1):
    """Each level is (confidence, items, errors)."""
    confidence = np.concatenate([[level] * n for level, n, _ in levels])
    right = np.concatenate([np.arange(n) >= errors for _, n, errors in levels])
    return certify(confidence, right, Design.simple(len(right)), max_error, 0.1)


def test_coverage_and_error_at_a_threshold():
    given = np.array([0.9, 0.8, 0.6, 0.2]), np.array([True, True, False, False]), Design.simple(4)
    assert [figure.value for figure in select(*given, 0.8)] == [0.5, 0]
    coverage, error = select(*given, 0.95)
    assert (coverage.value, error.value) == (0, None) and error.note


@pytest.mark.parametrize(
    ("max_error", "errors", "needed"),
    [(0.1, 0, 22), (0.1, 1, 38), (0.1, 2, 52), (0.05, 0, 45), (0.05, 1, 77), (0.05, 2, 105)],
)
def test_certifying_takes_exactly_the_known_number_of_items(max_error, errors, needed):
    assert certified((1, needed, errors), max_error=max_error) == 1
    assert certified((1, needed - 1, errors), max_error=max_error) is None


def test_the_search_stops_at_the_first_failure():
    assert certified((1, 50, 0), (0.8, 50, 2), (0.6, 50, 25)) == 0.8
    assert certified((1, 10, 0), (0.8, 500, 0)) is None


@pytest.mark.parametrize("seed", range(3))
def test_platt_scaling_equals_scikit_learns_regression_on_softened_targets(seed):
    rng = np.random.default_rng(seed)
    x, weights = rng.normal(size=(200, 1)), rng.uniform(1, 3, 200)
    right = rng.random(200) < 1 / (1 + np.exp(-1 - 2 * x[:, 0]))
    targets = np.where(right, (right.sum() + 1) / (right.sum() + 2), 1 / ((~right).sum() + 2))
    theirs = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.r_[x, x], np.repeat([1, 0], 200), np.r_[weights * targets, weights * (1 - targets)]
    )
    ours = platt(np.c_[np.ones(200), x], right, weights)
    assert ours == approx([*theirs.intercept_, *theirs.coef_[0]], abs=1e-4)


def test_an_items_recalibrated_chance_owes_nothing_to_its_own_group():
    rng = np.random.default_rng(0)
    confidence, right = rng.choice([0.6, 0.8, 1], 100), rng.random(100) < 0.8
    design = Design.stratified([""] * 100, {"": 100}, list(np.arange(100) // 5))
    before, after = (
        recalibrate(confidence, np.full(100, 5), outcomes, design).out_of_fold
        for outcomes in (right, right ^ (design.groups == 0))
    )
    assert before[:5] == approx(after[:5]) and before != approx(after)


def test_the_noise_floor_is_the_mean_absolute_deviation_of_a_binomial_share():
    floor = noise_floor(np.full(100, 0.5), np.ones(100, bool), Design.simple(100), 10)
    assert floor.value == approx(0.0398, abs=0.003)


@pytest.mark.parametrize(("first", "second"), [(0, 0), (3, 0), (22, 14), (5, 20)])
def test_mcnemar_equals_statsmodels(first, second):
    assert mcnemar(first, second) == approx(their_mcnemar([[1, first], [second, 1]]).pvalue)


@pytest.mark.parametrize("seed", range(10))
def test_benjamini_yekutieli_equals_statsmodels(seed):
    p_values = np.random.default_rng(seed).random(10) ** 5
    assert list(benjamini_yekutieli(p_values)) == list(multipletests(p_values, method="fdr_by")[0])
