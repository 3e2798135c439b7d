"""Pairs things off one to one."""

from collections.abc import Sequence


def best_matching(similarity: Sequence[Sequence[float]], least: float) -> list[tuple[int, int]]:
    """The most (row, column) pairs that reach `least` and, among those, the most similar."""
    if not any(value >= least for row in similarity for value in row):
        return []
    from scipy.optimize import linear_sum_assignment  # slow to import, and only spans need it

    # One more pair is worth more than any gain in similarity, which is at most 1 a pair.
    worth = [[(value + len(similarity)) * (value >= least) for value in row] for row in similarity]
    rows, columns = linear_sum_assignment(worth, maximize=True)
    return [(int(r), int(c)) for r, c in zip(rows, columns, strict=True) if worth[r][c]]
