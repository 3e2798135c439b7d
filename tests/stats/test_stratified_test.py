from itertools import product

import numpy as np
import pytest
from scipy.stats import fisher_exact, hypergeom

from blindcal.stats.stratified_test import same_shares_p


@pytest.mark.parametrize("seed", range(10))
def test_one_stratum_is_fishers_test(seed):
    old, new = np.random.default_rng(seed).integers(0, 30, (2, 2)).tolist()
    assert same_shares_p([old, [0, 0]], [new, [3, 1]]) == pytest.approx(fisher_exact([old, new])[1])


@pytest.mark.parametrize("seed", range(10))
def test_several_strata_match_an_enumeration(seed):
    old, new = np.random.default_rng(seed).integers(1, 6, (2, 3, 2))
    laws = [
        hypergeom(o.sum() + n.sum(), o[0] + n[0], n.sum()) for o, n in zip(old, new, strict=True)
    ]
    tables, chances = [law.pmf(range(11)) for law in laws], np.zeros(31)
    for hits in product(range(11), repeat=3):
        chances[sum(hits)] += np.prod([table[at] for table, at in zip(tables, hits, strict=True)])
    expected = chances[chances <= chances[new[:, 0].sum()] * (1 + 1e-9)].sum()
    assert same_shares_p(old.tolist(), new.tolist()) == pytest.approx(expected)
