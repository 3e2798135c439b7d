from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics

from blindcal.stats.confusion import Confusion
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import SharedGammas

rated = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from("xyz")), min_size=1, max_size=60
)
SIZES = {"x": 1000, "y": 200, "z": 60}


def table(counts):
    size = len(counts)
    cells = np.repeat(np.arange(size**2), np.ravel(counts))
    return Confusion(cells // size, cells % size, size, Design.simple(len(cells)))


@pytest.mark.parametrize(
    ("counts", "accuracy", "kappa"),
    [
        ([[2, 1, 0], [0, 1, 0], [0, 1, 1]], 4 / 6, 0.52),
        ([[2, 0, 0], [1, 1, 1], [0, 0, 1]], 4 / 6, 0.52),
        ([[95, 0], [5, 0]], 0.95, 0),
        ([[5, 1], [2, 2]], 0.7, 0.3478),
    ],
)
def test_known_tables(counts, accuracy, kappa):
    assert table(counts).counts == counts
    assert table(counts).accuracy().value == approx(accuracy)
    assert table(counts).cohen_kappa().value == approx(kappa, abs=1e-4)


def test_known_intervals():
    known = table([[85, 5], [2, 8]])
    accuracy, kappa = known.accuracy(), known.cohen_kappa()
    assert (accuracy.low, accuracy.high) == approx((0.8625, 0.9657), abs=1e-4)
    assert kappa.value == approx(0.65686, abs=1e-5)
    assert (kappa.low, kappa.high) == approx((0.380, 0.830), abs=0.015)


def test_kappa_is_undefined_when_everyone_gives_one_label():
    kappa = table([[9, 0], [0, 0]]).cohen_kappa()
    assert (kappa.value, kappa.low, kappa.n) == (None, None, 9)
    assert "one label" in kappa.note


def test_a_label_that_the_judge_never_gave_has_recall_but_no_precision():
    scores = table([[95, 0], [5, 0]]).label_scores(1)
    assert (scores["precision"].value, scores["precision"].n) == (None, 0)
    assert (scores["recall"].value, scores["recall"].n) == (0, 5)


def test_one_miss_among_many_labels_leaves_recall_wide_open():
    counts = np.diag([0] + [5] * 9)
    counts[0, 1] = 1
    assert table(counts).label_scores(0)["recall"].high > 0.75


def test_verdict_strata_get_no_pseudo_items_in_cells_that_they_cannot_hold():
    verdicts = np.repeat([0, 1], 30)
    design = Design.stratified([str(each) for each in verdicts], {"0": 990, "1": 10})
    precision = Confusion(verdicts, verdicts, 2, design, True).label_scores(1)["precision"]
    assert precision.low == approx(0.92, abs=0.01)  # Jeffreys' bound for 30 of 30


@pytest.mark.filterwarnings("ignore:::sklearn")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(rated)
def test_weighted_figures_match_scikit_learn_and_lie_inside_their_intervals(items):
    gold, judged, strata = map(np.array, zip(*items, strict=True))
    design = Design.stratified(list(strata), SIZES)
    ours = Confusion(gold, judged, 4, design)
    weighted = {"sample_weight": design.weights}
    *by_label, _ = metrics.precision_recall_fscore_support(
        gold, judged, labels=range(4), zero_division=np.nan, **weighted
    )
    checks = [
        (ours.accuracy(), metrics.accuracy_score(gold, judged, **weighted)),
        (ours.cohen_kappa(), metrics.cohen_kappa_score(gold, judged, **weighted)),
        (ours.macro_f1(), metrics.f1_score(gold, judged, average="macro", **weighted)),
    ]
    for label, expected in enumerate(np.transpose(by_label)):
        checks += zip(ours.label_scores(label).values(), expected, strict=True)
    for figure, expected in checks:
        if np.isnan(expected):
            assert figure.value is None and figure.note
        else:
            assert figure.value == approx(expected, abs=1e-9)
            assert -1 <= figure.low <= figure.value <= figure.high <= 1


@settings(max_examples=20, deadline=None, derandomize=True)
@given(rated)
def test_kappa_ignores_the_order_of_items_and_of_raters(items):
    first, second = np.array([item[:2] for item in items]).T
    design = Design.simple(len(items))
    kappa = Confusion(first, second, 4, design).cohen_kappa()
    assert Confusion(first[::-1], second[::-1], 4, design).cohen_kappa() == kappa
    assert Confusion(second, first, 4, design).cohen_kappa().value == approx(kappa.value)


def test_known_chance_agreement_and_ac1():
    assert table([[2, 1, 0], [0, 1, 0], [0, 1, 1]]).chance_agreement().value == approx(11 / 36)
    assert table([[85, 5], [2, 8]]).gwet_ac1().value == approx(0.91211, abs=1e-5)


@pytest.mark.parametrize("strata", ["x", "xy"])
def test_shared_draws_give_a_table_its_own_interval_whatever_else_was_drawn(strata):
    # Equal counts in several cells and strata, which must not get the same random numbers.
    cells = table([[40, 10], [10, 40]])
    own = replace(cells, design=Design.stratified((strata * 100)[:100], dict.fromkeys(strata, 500)))
    used = SharedGammas()
    replace(table([[40, 9], [10, 30]]), shared=used).cohen_kappa()

    shared, alone = replace(own, shared=used).cohen_kappa(), own.cohen_kappa()
    assert shared == replace(own, shared=SharedGammas()).cohen_kappa() != alone
    assert (shared.value, shared.n) == (alone.value, alone.n)
    assert [shared.low, shared.high] == approx([alone.low, alone.high], abs=0.015)


@pytest.mark.parametrize("count", [1, 2, 41, 4000])
def test_an_interval_has_numpys_quantiles_of_the_defined_draws(count):
    draws = np.random.default_rng(count).normal(size=count)
    found = Design.simple(5).figure_from(np.median(draws), np.r_[np.nan, draws, np.nan])
    assert [found.low, found.high] == np.quantile(draws, [0.025, 0.975]).tolist()
