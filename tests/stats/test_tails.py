from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.proportion import proportion

USUAL = Design.simple(100)
STRICT = replace(USUAL, tail=0.003)


def test_a_share_has_wilsons_interval_at_the_level_of_its_design():
    found = proportion(np.arange(100) < 80, STRICT)
    assert (found.low, found.high) == pytest.approx(proportion_confint(80, 100, 0.006, "wilson"))


def test_a_smaller_tail_widens_an_interval_of_draws_and_keeps_its_estimate():
    people = np.arange(100) % 2
    judge = np.where(np.arange(100) < 14, 1 - people, people)
    usual, strict = (Confusion(people, judge, 2, each).cohen_kappa() for each in (USUAL, STRICT))
    assert strict.value == usual.value
    assert (strict.high - strict.low) / (usual.high - usual.low) == pytest.approx(2.75 / 1.96, 0.1)
