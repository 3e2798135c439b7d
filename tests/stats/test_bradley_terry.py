from itertools import combinations

import choix
import numpy as np
import pytest
from pytest import approx

from blindcal.stats import bradley_terry
from blindcal.stats.bradley_terry import ELO, Games
from blindcal.stats.design import Design

TRUE = np.array([1500, 1400, 1300, 1200])


def games(results, systems):
    first, second, outcomes = np.array(results, float).T
    return Games(
        first.astype(int), second.astype(int), outcomes, systems, Design.simple(len(first))
    )


def simulated(seed, each=300):
    rng = np.random.default_rng(seed)
    pairs = list(combinations(range(4), 2)) * each
    return games(
        [(a, b, rng.random() < 1 / (1 + 10 ** ((TRUE[b] - TRUE[a]) / 400))) for a, b in pairs], 4
    )


def test_winning_ten_in_eleven_is_a_gap_of_400():
    ratings = games([(0, 1, 1)] * 10_000 + [(0, 1, 0)] * 1_000, 2).rate()
    assert ratings.values == approx([1200, 800], abs=0.1)


def test_it_matches_choix_under_the_same_penalty():
    played = simulated(0, each=10)
    won = [
        (a, b) if won else (b, a)
        for a, b, won in zip(played.first, played.second, played.outcomes, strict=True)
    ]
    theirs = choix.opt_pairwise(4, won, alpha=bradley_terry.PENALTY, tol=1e-10)
    assert played.rate().values == approx(1000 + ELO * theirs, abs=0.01)


@pytest.mark.parametrize(("refit_up_to", "each", "studies"), [(10**9, 40, 40), (0, 300, 100)])
def test_intervals_cover_the_true_gaps(monkeypatch, refit_up_to, each, studies):
    monkeypatch.setattr(bradley_terry, "MOST_CELLS_TO_REFIT", refit_up_to)
    fits = [simulated(seed, each).rate() for seed in range(studies)]
    gaps = [
        (fit.gap(a, b), TRUE[a] - TRUE[b]) for fit in fits for a, b in combinations(range(4), 2)
    ]
    assert 0.91 <= np.mean([gap.low <= true <= gap.high for gap, true in gaps]) <= 0.985


def test_enough_games_recover_the_order():
    ratings = simulated(1).rate()
    assert [ratings.rank_range(system) for system in range(4)] == [[n, n] for n in (1, 2, 3, 4)]


def test_one_win_is_finite_and_settles_nothing():
    ratings = games([(0, 1, 1)], 2).rate()
    assert 1000 < ratings.values[0] < 1200
    assert ratings.rank_range(0) == [1, 2]
