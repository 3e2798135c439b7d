import numpy as np
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate
from pytest import approx

from blindcal.stats.design import Design
from blindcal.stats.rates import Census, corrected_mean, corrected_share


def census(labelled, judged):
    return Census(Design.simple(judged), np.arange(labelled), Design.simple(labelled))


def share(people, judge):
    strata = np.zeros(len(judge), np.intp)
    return corrected_share(census(len(people), len(judge)), strata, judge, judge == 1, people)


def test_a_known_table():
    people = np.repeat([0.0, 0, 1, 1], [85, 5, 2, 8])
    judge = np.repeat([0, 1, 0, 1, 1, 0], [85, 5, 2, 8, 250, 1750])
    figure, extra = share(people, judge)
    assert (figure.low, figure.high) == approx((0.060, 0.148), abs=0.003)
    assert figure.value == approx(263 / 2100 * 8 / 13 + 1837 / 2100 * 2 / 87)
    assert 50 < extra < 120
    assert corrected_mean(census(100, 2100), 1.0 * judge, people, (0, 1)).figure.value == approx(
        0.09709, abs=1e-5
    )


@pytest.mark.parametrize("seed", range(4))
def test_shares_agree_with_ppi_python(seed):
    rng = np.random.default_rng(seed)
    people = 1.0 * (rng.random(2200) < 0.3)
    judge = np.where(rng.random(2200) < 0.15, 1 - people, people)
    y, f, unlabelled = people[:200], judge[:200], judge[200:]
    ours = share(y, judge.astype(np.intp)).figure.value
    slope = (y[f == 1].mean() - y[f == 0].mean()) * 2000 / 2200
    assert ours == approx(ppi_mean_pointestimate(y, f, unlabelled, lam=slope)[0])
    assert ours == approx(ppi_mean_pointestimate(y, f, unlabelled)[0], abs=0.004)


@pytest.mark.parametrize("seed", range(4))
def test_means_agree_with_ppi_python(seed):
    rng = np.random.default_rng(seed)
    people = 1.0 * rng.integers(1, 6, 2200)
    judge = np.clip(people + rng.normal(0.5, 1, 2200), 1, 5)
    arguments = people[:200], judge[:200], judge[200:]
    ours = corrected_mean(census(200, 2200), judge, people[:200], (1, 5)).figure
    assert ours.value == approx(ppi_mean_pointestimate(*arguments)[0])
    assert [ours.low, ours.high] == approx(np.ravel(ppi_mean_ci(*arguments, alpha=0.05)), abs=0.005)


def test_a_judge_that_knows_nothing_is_worth_no_label_and_does_no_harm():
    figure, extra = share(np.repeat([0.0, 1], [70, 30]), np.ones(2000, np.intp))
    assert (figure.value, extra) == (approx(0.3), approx(0, abs=6))


def test_a_verdict_that_nobody_checked_leaves_the_interval_wide():
    figure, _ = share(np.zeros(100), np.repeat([0, 1], [800, 200]))
    assert figure.value == 0 and figure.high > 0.19
