import numpy as np
import pytest
from pytest import approx
from scipy.stats import t
from statsmodels.stats.proportion import proportion_confint

from blindcal.stats.design import Design
from blindcal.stats.proportion import proportion, wilson


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (2, 2), (17, 20), (93, 100)])
def test_an_unweighted_share_has_wilsons_interval(hits, n):
    figure = proportion(np.arange(n) < hits, Design.simple(n))
    assert (figure.low, figure.high) == approx(proportion_confint(hits, n, method="wilson"))


def test_strata_count_by_their_size():
    small = [f"small-{number}" for number in range(50)]
    design = Design.stratified(["big"] * 50 + small, {"big": 900} | dict.fromkeys(small, 2))
    assert proportion(np.arange(100) < 50, design).value == approx(0.9)


def test_strata_with_one_label_each_do_not_narrow_the_interval():
    names = [str(number) for number in range(50)]
    figure = proportion(np.arange(50) < 40, Design.stratified(names, dict.fromkeys(names, 9)))
    assert (figure.low, figure.high) == approx(wilson(0.8, 50), abs=0.02)


def test_copies_within_a_group_add_no_evidence():
    groups = np.repeat(np.arange(20), 5)
    figure = proportion(groups < 16, Design.stratified([""] * 100, {"": 100}, list(groups)))
    assert (figure.low, figure.high) == approx(wilson(0.8, 19, t.ppf(0.975, 19)))


def test_a_single_group_has_no_interval():
    figure = proportion(np.arange(9) < 6, Design.stratified([""] * 9, {"": 9}, ["g"] * 9))
    assert (figure.value, figure.low) == (approx(2 / 3), None)
    assert "one group" in figure.note
