"""The jury's statistics, against independent fits."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import cohen_kappa_score

from blindcal.stats.design import Design
from blindcal.stats.jury import fit_choices, fit_scale
from blindcal.stats.paired import kappa_difference
from tests.juries.panels import Panel

SCALE = Panel((0.4, 0.8, 2), (-1.2, -0.4, 0.4, 1.2), is_scale=True, shift=0.8)
POINTS = np.arange(1.0, 6)
NO_SCORES = np.zeros(3, bool)


def drawn(panel, size=120):
    rng = np.random.default_rng(1)
    gold, votes = panel.draw(rng, size)
    return panel.as_numbers(votes), gold, rng.uniform(1, 5, size)


def test_two_labels_give_scikit_learns_weighted_logistic_regression():
    votes, gold, weights = drawn(Panel((0.4, 0.8, 2), (0.5,)))
    signs = votes[:, :, 1] - votes[:, :, 0]
    # Each column is scaled so that one penalty of ‖coefficients‖² is ours. Two offsets of ±b/2.
    columns = np.c_[signs.sum(axis=1) / 0.05**0.5, signs / 2**0.5, np.full(len(gold), 2)]
    theirs = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-10, max_iter=1000)
    theirs.fit(columns, gold, weights / weights.mean())
    ours, found = fit_choices(votes, gold, weights, NO_SCORES), theirs.coef_[0]
    assert ours.weights == approx(found[0] / 0.05**0.5 + found[1:4] / 2**0.5, abs=1e-4)
    assert ours.chances(votes) == approx(theirs.predict_proba(columns), abs=1e-4)


def test_three_labels_reach_the_minimum_that_another_optimiser_finds():
    votes, gold, _ = drawn(Panel((0.4, 0.8, 2), (-0.5, 0.9)), 60)

    def loss(at):
        scores = sum((at[0] + at[1 + j]) * votes[:, j] for j in range(3)) + at[4:]
        logs = np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(60), gold]
        return logs.sum() + 0.05 * at[0] ** 2 + 2 * at[1:4] @ at[1:4] + 0.5 * at[4:] @ at[4:]

    theirs = minimize(loss, np.zeros(7), method="Powell", tol=1e-12).x
    ours = fit_choices(votes, gold, np.ones(60), NO_SCORES)
    assert ours.weights == approx(theirs[0] + theirs[1:4], abs=1e-3)
    assert ours.offsets == approx(theirs[4:], abs=1e-3)


def test_a_scale_gives_scikit_learns_ridge_and_uses_the_points_as_people_do():
    votes, gold, weights = drawn(SCALE, 400)
    votes += np.random.default_rng(0).uniform(-0.3, 0.3, votes.shape)  # equal sums cannot be split
    gaps = votes[:, :, 0] - np.average(votes[:, :, 0], axis=0, weights=weights)
    z = gaps / np.sqrt(np.average(gaps**2, axis=0, weights=weights))
    unpenalised = 1e4
    theirs = Ridge(20).fit(np.c_[z.mean(axis=1) * unpenalised, z], gold, weights / weights.mean())
    ours = fit_scale(votes, gold, weights, POINTS)
    assert ours.weights == approx(theirs.coef_[0] * unpenalised / 3 + theirs.coef_[1:], abs=1e-6)
    given, wanted = (np.bincount(each, weights) for each in (ours.decide(votes)[0], gold))
    assert given / weights.sum() == approx(wanted / weights.sum(), abs=0.005)


def test_one_judge_that_is_a_point_too_high_is_recalibrated_to_the_points_that_people_used():
    gold = np.array([1, 1, 1, 1, 2, 2, 3] * 5)
    fit = fit_scale(gold[:, None, None] + 2.0, gold, np.ones(35), POINTS)
    assert fit.decide(POINTS[:, None, None])[0].tolist() == [1, 1, 1, 2, 3]


@pytest.mark.parametrize("is_scale", [False, True])
def test_a_missing_vote_is_estimated_from_the_members_that_agree_with_it(is_scale):
    panel, gold = Panel((), (1, 2, 3, 4), is_scale), np.arange(100) % 5
    given = panel.as_numbers(np.array([gold] * 3)), gold, np.ones(100)
    fit = fit_scale(*given, POINTS) if is_scale else fit_choices(*given, NO_SCORES)
    alone = panel.as_numbers(np.array([range(5), [-1] * 5, [-1] * 5]))
    assert fit.decide(alone)[0].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("panel", [SCALE, Panel((0.4, 0.8, 2))])
def test_a_member_without_a_vote_on_the_labels_has_no_say(panel):
    votes, gold, weights = drawn(panel)
    silent = np.where(np.arange(3)[:, None] == 0, np.nan, votes)
    given = silent, gold, weights
    fit = fit_scale(*given, POINTS) if panel.is_scale else fit_choices(*given, NO_SCORES)
    assert fit.weights[0] == 0 < fit.weights[1]
    assert fit.decide(votes)[1] == approx(fit.decide(silent)[1])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_a_score_does_not_matter(unit):
    scores = np.random.default_rng(0).normal(size=(50, 1, 1)) * [-1, 1]
    given = (scores[:, 0, 1] > 0.5).astype(np.intp), np.ones(50), np.ones(1, bool)
    usual, odd = fit_choices(scores, *given), fit_choices(scores * unit, *given)
    assert odd.chances(scores * unit) == approx(usual.chances(scores), abs=1e-5)


@pytest.mark.parametrize("kind", [None, "quadratic"])
def test_the_difference_of_kappas_is_paired(kind):
    gold, (first, second, _) = SCALE.draw(np.random.default_rng(2), 300)
    losses = (POINTS - POINTS[:, None]) ** 2 if kind else 1 - np.eye(5)

    def theirs(at):
        return np.subtract(
            *(cohen_kappa_score(gold[at], j[at], weights=kind) for j in (first, second))
        )

    ours = kappa_difference(np.c_[gold, first, second], losses, Design.simple(300))
    resampled = list(map(theirs, np.random.default_rng(0).integers(300, size=(200, 300))))
    assert ours.value == approx(theirs(np.arange(300)))
    assert [ours.low, ours.high] == approx(np.quantile(resampled, [0.025, 0.975]), abs=0.02)
    same = kappa_difference(np.c_[gold, first, first], losses, Design.simple(300))
    assert same.low < same.value == 0 < same.high < 0.03
