"""Pairs things off one to one."""

import numpy as np

from app.stats.figure import Floats


def best_matching(similarity: Floats, least: float) -> list[tuple[int, int]]:
    """The most (row, column) pairs that reach `least` and, among those, the most similar."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only spans need it

    allowed = similarity >= least
    # One more pair is worth more than any gain in similarity, which is at most 1 a pair.
    worth = np.where(allowed, similarity + min(similarity.shape), 0)
    rows, columns = linear_sum_assignment(worth, maximize=True)
    return [(int(r), int(c)) for r, c in zip(rows, columns, strict=True) if allowed[r, c]]
