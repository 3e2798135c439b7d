import numpy as np
import pytest

from blindcal.stats.design import Design
from blindcal.stats.differences import (
    guarded_mean,
    mean_difference,
    paired_difference,
    without_ties,
)
from blindcal.stats.rates import Census, corrected_mean


def test_the_worked_example_of_a_paired_difference():
    scores = np.repeat([1.0, 0, -1], [30, 60, 10])
    labelled = np.r_[0:8, 30:40, 90:92]
    truths = np.repeat([1.0, 0, 0, -1, -1], [2, 6, 5, 5, 2])
    census = Census(Design.simple(100), labelled, Design.simple(20))

    plain = corrected_mean(census, scores, truths, (-1, 1)).figure
    found = paired_difference(census, scores, truths, 1)

    assert mean_difference(scores, census.design, 1).value == pytest.approx(0.2)
    assert (plain.low, plain.high) == pytest.approx((-0.5700, -0.0813), abs=1e-4)
    assert found.value == pytest.approx(-0.325625)
    assert (found.low, found.high) == pytest.approx((-0.5791, -0.0476), abs=1e-4)


def test_equal_labels_are_not_guarded_twice():
    census = Census(Design.simple(50), np.arange(20), Design.simple(20))
    scores, truths = np.full(50, 5.0), np.full(20, 5.0)

    found = guarded_mean(census, scores, truths, (1, 5))

    assert found == corrected_mean(census, scores, truths, (1, 5)).figure
    assert found.low < 4.8


def test_stand_ins_for_ties_keep_the_mean_of_the_decided_items():
    truths = np.array([1, 1, 1, 0, np.nan, np.nan])

    assert without_ties(truths, Design.simple(6)).mean() == pytest.approx(0.75)
