import numpy as np
import pytest
from pytest import approx

from blindcal.stats.design import Design
from blindcal.stats.planning import RatePlan
from blindcal.stats.rates import Census, corrected_share


def margin_of_a_random_study(rng, plan, size):
    holds = rng.random(plan.items) < plan.rate
    says_so = rng.random(plan.items) < np.where(holds, plan.sensitivity, 1 - plan.specificity)
    census = Census(Design.simple(plan.items), np.arange(size), Design.simple(size))
    verdicts = says_so.astype(np.intp)
    figure, _ = corrected_share(census, 0 * verdicts, verdicts, says_so, 1.0 * holds[:size])
    return (figure.high - figure.low) / 2


@pytest.mark.parametrize(
    ("plan", "wanted"),
    [
        (RatePlan(5000, 0.5, 0.9, 0.9), 0.03),
        (RatePlan(1200, 0.3, 0.9, 0.9), 0.03),
        (RatePlan(5000, 0.05, 0.8, 0.95), 0.02),
        (RatePlan(2000, 0.2, 0.6, 0.6), 0.05),
        (RatePlan(2000, 0.5, 0.97, 0.97), 0.05),
    ],
)
def test_a_sample_of_the_planned_size_gives_about_the_wanted_margin(plan, wanted):
    rng, size = np.random.default_rng(0), plan.size_for(wanted)
    margins = [margin_of_a_random_study(rng, plan, size) for _ in range(40)]
    assert np.mean(margins) == approx(wanted, rel=0.1)


def test_without_a_judge_it_is_the_textbook_size():
    assert RatePlan(9000, 0.5, 0.9, 0.9, judges_all=False).size_for(0.03) == approx(1068, rel=0.05)
    assert RatePlan(9000, 0.5, 0.5, 0.5).margin(1068) == approx(0.03, rel=0.025)


@pytest.mark.parametrize("judge", [(0.97, 0.98), (0.9, 0.9), (1, 1), (0.5, 0.6)])
def test_the_size_without_a_judge_does_not_depend_on_the_judge(judge):
    assert RatePlan(2000, 0.3, *judge, judges_all=False).size_for(0.03) == 900  # 897, rounded up


def test_too_few_items_cannot_give_the_margin():
    plan = RatePlan(400, 0.5, 0.99, 0.99)
    assert plan.size_for(0.03) is None
    assert plan.margin(400) == approx(1.96 * 0.5 / 20, rel=0.03)


def test_held_out_items_come_on_top():
    whole, half = (RatePlan(50_000, 0.5, 0.9, 0.9, held_out=x).size_for(0.05) for x in (0, 0.5))
    assert half == approx(2 * whole, rel=0.1)


@pytest.mark.parametrize("items", [1, 2, 19, 25])
def test_the_size_never_exceeds_the_items(items):
    assert RatePlan(items, 0.001, 1, 1, held_out=0.9).size_for(0.5) <= items
