from itertools import permutations

import numpy as np
import pytest
from pytest import approx

from blindcal.stats.matching import best_matching


def test_the_closest_pair_gives_way_when_that_matches_more():
    assert best_matching(np.array([[0.9, 0.5], [0.5, 0.0]]), 0.5) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("seed", range(20))
def test_no_other_pairing_is_better(seed):
    similarity = np.random.default_rng(seed).random((4, 5))

    def worth(pairs):
        kept = [similarity[pair] for pair in pairs if similarity[pair] >= 0.6]
        return len(kept), sum(kept)

    best = max(worth(enumerate(columns)) for columns in permutations(range(5), 4))
    assert worth(best_matching(similarity, 0.6)) == approx(best)
