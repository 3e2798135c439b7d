import krippendorff
import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.inter_rater import fleiss_kappa

from blindcal.stats.agreement import agreement, tally
from blindcal.stats.design import Design


def measure(votes):
    return agreement(np.array(votes), Design.simple(len(votes)))


def test_known_values():
    fleiss = measure([[3, 0], [0, 3], [3, 0], [3, 0], [2, 1], [0, 3]])["fleiss_kappa"]
    alpha = measure([[2, 0]] * 85 + [[1, 1]] * 7 + [[0, 2]] * 8)["krippendorff_alpha"]
    assert (fleiss.value, alpha.value) == approx((0.7662, 0.65782), abs=5e-5)


def test_one_label_throughout_agrees_fully_but_has_no_coefficient():
    figures = measure([[2, 0]] * 5)
    assert figures.pop("pair_agreement").value == 1
    assert all(each.value is None and "one label" in each.note for each in figures.values())


def test_raters_with_no_item_in_common_have_no_coefficient():
    assert all(each.value is None and each.note for each in measure([[1, 0], [0, 1]]).values())


@pytest.mark.parametrize("seed", range(5))
def test_fleiss_matches_statsmodels_and_alpha_matches_krippendorff_despite_gaps(seed):
    rng = np.random.default_rng(seed)
    ratings = np.where(
        rng.random((4, 40)) < 0.6, rng.integers(3, size=40), rng.integers(3, size=(4, 40))
    )
    assert measure(tally(ratings, 3))["fleiss_kappa"].value == approx(
        fleiss_kappa(tally(ratings, 3))
    )

    missing = rng.random(ratings.shape) < 0.4
    figures = measure(tally(np.where(missing, -1, ratings), 3))
    expected = krippendorff.alpha(
        np.where(missing, np.nan, ratings), level_of_measurement="nominal"
    )
    assert figures["krippendorff_alpha"].value == approx(expected)
    assert "different numbers of raters" in figures["fleiss_kappa"].note
