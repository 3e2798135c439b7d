"""AUROC, Kendall's tau and the fitted threshold, against other libraries and worked examples."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kendalltau
from sklearn.metrics import accuracy_score, cohen_kappa_score, roc_auc_score

from blindcal.stats.design import Design
from blindcal.stats.ranks import auroc, kendall
from blindcal.stats.thresholds import best_threshold, deal_folds, fold_thresholds

SCORES = np.arange(1.0, 11)
POSITIVE = np.array([0, 0, 0, 1, 0, 0, 1, 0, 1, 1], bool)


def weighted(weights):
    return replace(Design.simple(len(weights)), weights=np.array(weights, float))


def random_case(seed):
    """With tied scores and unequal weights."""
    rng = np.random.default_rng(seed)
    positive = np.r_[True, True, False, False, rng.random(rng.integers(5, 60)) < 0.3]
    scores = (rng.normal(size=len(positive)) + positive).round(seed % 3)
    return scores, positive, weighted(rng.choice([1, 2.5, 7], len(scores)))


def test_the_worked_example_of_auroc():
    assert auroc(SCORES, POSITIVE, Design.simple(10)).value == pytest.approx(5 / 6)
    found = auroc(SCORES, POSITIVE, weighted([3] * 5 + [1] * 5))
    assert found.value == pytest.approx(17 / 21)
    assert (found.low, found.high, found.n) == pytest.approx((0.37, 0.97, 10), abs=0.04)


def test_the_worked_example_of_a_threshold():
    ones, folds = np.ones(10), np.array([0, 1, 2, 1, 3, 4, 2, 0, 3, 4])
    assert best_threshold(SCORES, POSITIVE, ones) == 6.5
    assert cohen_kappa_score(POSITIVE, SCORES >= 6.5) == pytest.approx(7 / 12)
    thresholds = fold_thresholds(SCORES, POSITIVE, ones, folds)
    assert thresholds.tolist() == [6.5, 6.5, 8.5, 3.5, 3.5]
    said = thresholds[folds] <= SCORES
    assert (cohen_kappa_score(POSITIVE, said), accuracy_score(POSITIVE, said)) == (0, 0.5)


@pytest.mark.parametrize("seed", range(12))
def test_auroc_is_that_of_scikit_learn(seed):
    scores, positive, design = random_case(seed)
    found = auroc(scores, positive, design)
    expected = roc_auc_score(positive, scores, sample_weight=design.weights)
    assert found.value == pytest.approx(expected)
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert auroc(np.exp(scores), positive, design) == found
    assert auroc(-scores, positive, design).value == pytest.approx(1 - expected)


@pytest.mark.parametrize("seed", range(6))
def test_the_threshold_has_the_highest_kappa_and_the_lowest_wins_a_tie(seed):
    scores, positive, design = random_case(seed)
    levels = np.unique(scores)
    middles = (levels[:-1] + levels[1:]) / 2
    kappas = [
        round(cohen_kappa_score(positive, scores >= each, sample_weight=design.weights), 10)
        for each in middles
    ]
    expected = middles[kappas.index(max(kappas))]
    assert best_threshold(scores, positive, design.weights) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_kendalls_tau_is_that_of_scipy(seed):
    rng = np.random.default_rng(seed)
    ratings = rng.integers(1, 6, 40).astype(float)
    scores = (ratings + rng.normal(size=40)).round(seed % 3)
    found = kendall(scores, ratings, Design.simple(40))
    assert found.value == pytest.approx(kendalltau(scores, ratings).statistic)
    assert found.low < found.value < found.high


def test_auroc_is_undefined_without_both_labels():
    found = auroc(SCORES, np.ones(10, bool), Design.simple(10))
    assert (found.value, found.n) == (None, 10)
    assert "both labels" in found.note


def test_a_few_well_separated_positives_are_not_certain():
    found = auroc(np.arange(40.0), np.arange(40) >= 37, Design.simple(40))
    assert found.value == 1
    assert found.low < 0.8


def test_copies_of_an_item_in_one_group_do_not_narrow_the_interval():
    scores, positive, _ = random_case(1)
    copies = np.repeat(np.arange(len(scores)), 8)
    apart = auroc(scores[copies], positive[copies], Design.simple(len(copies)))
    grouped = replace(Design.simple(len(copies)), groups=copies)
    together = auroc(scores[copies], positive[copies], grouped)
    assert together.high - together.low > 2 * (apart.high - apart.low)


def test_folds_share_out_each_label_and_never_split_a_group():
    positive = np.arange(60) < 15
    groups = np.arange(60) // 3
    folds = deal_folds(positive, replace(Design.simple(60), groups=groups))
    assert np.bincount(folds[positive]).tolist() == [3] * 5
    assert (folds.reshape(20, 3).std(axis=1) == 0).all()
