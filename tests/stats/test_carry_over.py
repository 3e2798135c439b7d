from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.stats import fisher_exact

from blindcal.stats.carry_over import ErrorRates, carried_share, errs_differently, same_errors_p
from blindcal.stats.design import Design
from blindcal.stats.figure import Figure
from blindcal.stats.rates import Census, corrected_share


def table(*counts):
    """True positives, false negatives, false positives and true negatives."""
    holds = np.repeat([True, True, False, False], counts)
    return ErrorRates(
        holds, np.repeat([True, False, True, False], counts), Design.simple(len(holds))
    )


def carried(old, flagged=1000, items=2000):
    return carried_share(old, np.arange(items) < flagged, Design.simple(items))


def corrected(new, flagged=1000, items=2000):
    rest = np.arange(items - len(new.holds)) < flagged - new.says_so.sum()
    says_so = np.r_[new.says_so, rest]
    census = Census(Design.simple(items), np.arange(len(new.holds)), new.design)
    strata = np.zeros(items, np.intp)
    return corrected_share(census, strata, says_so.astype(np.intp), says_so, 1.0 * new.holds).figure


OLD = table(45, 5, 15, 135)


def test_the_worked_example():
    new = table(12, 1, 13, 24)
    before, now = carried(OLD), corrected(new)
    assert before.value == approx(0.5)
    assert (before.low, before.high) == approx((0.44, 0.58), abs=0.01)
    assert now.value == approx(0.26)
    assert (now.low, now.high) == approx((0.17, 0.38), abs=0.01)
    assert same_errors_p(OLD, new, among=False) == approx(0.000443, abs=5e-7)
    assert errs_differently(OLD, new, before, now)


def test_a_new_rate_with_the_old_errors_is_no_change():
    new = table(22, 3, 3, 22)
    assert not errs_differently(OLD, new, carried(OLD), corrected(new))


def test_either_test_is_enough():
    new = table(15, 10, 10, 15)  # the errors cancel, so the two rates agree
    assert corrected(new).minus(carried(OLD)).sign == 0
    assert errs_differently(OLD, new, carried(OLD), corrected(new))
    assert errs_differently(OLD, OLD, carried(OLD), Figure(0.2, 0.1, 0.3))


@pytest.mark.parametrize("counts", [(0, 0, 5, 95), (90, 10, 0, 0), (5, 5, 45, 45), (1, 9, 60, 30)])
def test_a_missing_class_or_a_judge_at_chance_allows_any_rate(counts):
    figure = carried(table(*counts))
    assert (figure.value, figure.low, figure.high) == (None, 0, 1) and figure.note


def test_a_judge_barely_better_than_chance_allows_any_rate_too():
    figure = carried(table(6, 4, 5, 5), flagged=1100)
    assert (figure.value, figure.low, figure.high) == approx((0.5, 0, 1))


def test_nothing_to_compare_is_no_change_and_no_rate():
    empty = table(0, 0, 0, 0)
    assert carried(empty).value is carried(OLD, 0, 0).value is None
    assert not errs_differently(OLD, empty, carried(OLD), Figure())


def test_a_share_below_the_false_alarm_rate_is_cut_at_zero():
    assert carried(OLD, flagged=100).value == 0


def test_oversampled_verdicts_are_weighted_back():
    old = table(81, 2, 19, 98)
    design = Design.stratified([str(each) for each in old.says_so], {"True": 1000, "False": 9000})
    weighted = replace(old, design=design)
    assert weighted.flagged(True)[0] == approx(810 / 990)
    assert carried(weighted, flagged=200).value == approx(0.099)
    # Two misses, each standing for 90 items, say little about the sensitivity.
    assert sum(weighted.effective_counts(True)) < 25
    assert same_errors_p(weighted, table(16, 4, 4, 176), among=True) > 0.5


def test_copies_in_a_group_count_once():
    copies = table(225, 25, 75, 675)
    grouped = replace(copies, design=replace(copies.design, groups=np.arange(1000) // 5))
    assert grouped.effective_counts(False) == approx([15, 135], rel=0.1)
    assert carried(grouped).high == approx(carried(OLD).high, abs=0.005)


def test_fishers_test_agrees_with_scipy():
    for old, new in np.random.default_rng(0).integers(0, 12, (100, 2, 2)) ** 2:
        ours = same_errors_p(table(*old, 1, 1), table(*new, 1, 1), among=True)
        assert ours == approx(fisher_exact([old, new]).pvalue)
