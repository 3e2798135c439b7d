import numpy as np
from pytest import approx

from blindcal.stats.calibration import calibration_errors, reliability
from blindcal.stats.design import Design


def test_known_ece_and_brier():
    confidence = np.array([0.9, 0.8, 0.6, 0.2])
    errors = calibration_errors(confidence, confidence > 0.7, Design.simple(4), 2)
    assert (errors["ece"].value, errors["brier"].value) == approx((0.125, 0.1125))


def test_an_inner_edge_goes_right_one_goes_last_and_an_empty_bin_has_no_means():
    bins = reliability(np.array([0.58, 1.0]), np.ones(2, bool), Design.simple(2), 50)
    assert [place for place, each in enumerate(bins) if each.count] == [29, 49]
    assert (bins[0].count, bins[0].confidence, bins[0].accuracy.value) == (0, None, None)


def test_the_ece_interval_of_a_calibrated_judge_reaches_zero():
    rng = np.random.default_rng(1)
    confidence = rng.choice([0.4, 0.6, 0.8], 200)
    ece = calibration_errors(confidence, rng.random(200) < confidence, Design.simple(200), 10)[
        "ece"
    ]
    assert ece.low == 0 < ece.value
