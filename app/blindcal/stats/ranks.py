"""How well a score puts items in the order of their human labels."""

from collections.abc import Callable, Iterator

import numpy as np

from blindcal.messages import Message, message
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import FEWEST_DRAWS, NO_ITEMS, RANDOM_NUMBERS, SEED
from blindcal.stats.figure import Codes, Figure, Flags, Floats, ratio
from blindcal.stats.means import CONSTANT

MOST_DRAWS = 2000
ONE_CLASS = message(
    "auroc_one_class", "People gave all these items the same label, and AUROC needs both labels."
)


def auroc(scores: Floats, positive: Flags, design: Design) -> Figure:
    """The chance that a positive item scores above a negative one, with a tie as a half."""

    def area(tables: Floats) -> Floats:
        negatives, positives = tables[:, 0], tables[:, -1]
        below = negatives.cumsum(axis=1) - negatives / 2
        return ratio((positives * below).sum(axis=1), positives.sum(axis=1) * negatives.sum(axis=1))

    if len(design) and positive.all() == positive.any():
        return Figure(n=len(design), note=ONE_CLASS)
    classes = positive.astype(float)
    return _figure(lambda tables: area(tables).clip(0, 1), scores, classes, design, ONE_CLASS)


def kendall(scores: Floats, ratings: Floats, design: Design) -> Figure:
    """Tau-b: pairs in the same order less pairs in the opposite order, allowing for ties."""

    def tau(tables: Floats) -> Floats:
        tables = tables / tables.sum(axis=(1, 2), keepdims=True)
        rated_lower = tables.cumsum(axis=1) - tables
        scored_lower = rated_lower.cumsum(axis=2) - rated_lower
        scored_higher = rated_lower.sum(axis=2, keepdims=True) - scored_lower - rated_lower
        surplus = 2 * (tables * (scored_lower - scored_higher)).sum(axis=(1, 2))
        first, second = (1 - (tables.sum(axis=axis) ** 2).sum(axis=1) for axis in (1, 2))
        return ratio(surplus, np.sqrt(np.abs(first * second) * (first > 1e-12) * (second > 1e-12)))

    return _figure(
        lambda tables: tau(tables).clip(-1, 1), scores, ratings.round(9), design, CONSTANT
    )


def _figure(
    statistic: Callable[[Floats], Floats],
    scores: Floats,
    ratings: Floats,
    design: Design,
    why_undefined: Message,
) -> Figure:
    """`statistic` takes tables of weight, by rising rating and then by rising score."""
    if not len(design):
        return Figure(note=NO_ITEMS)
    rows, columns = (np.unique(each, return_inverse=True)[1] for each in (ratings, scores))
    value = float(statistic(_tables(rows, columns, design.weights[None]))[0])
    if np.isnan(value):
        return Figure(n=len(design), note=why_undefined)
    drawn = np.concatenate([statistic(tables) for tables in _draws(rows, columns, design)])
    return design.figure_from(value, drawn)


def _tables(rows: Codes, columns: Codes, weights: Floats) -> Floats:
    """One for each row of weights."""
    count, height, width = len(weights), rows.max() + 1, columns.max() + 1
    cells = (np.arange(count)[:, None] * height + rows) * width + columns
    totals = np.bincount(cells.ravel(), weights.ravel(), count * height * width)
    return np.asarray(totals.reshape(count, height, width), float)


def _draws(rows: Codes, columns: Codes, design: Design) -> Iterator[Floats]:
    """A Bayesian bootstrap of whole groups, in batches that fit in memory.

    Each draw imagines one more item at the lowest rating and one at the highest, with the score of
    a random item. Without them, a few well-separated positives would look certain.
    """
    rng, groups = np.random.default_rng(SEED), np.unique(design.groups, return_inverse=True)[1]
    worth = (design.z / design.critical_value) ** 2
    batch = int(np.clip(RANDOM_NUMBERS // (len(design) * (rows.max() + 1)), 1, MOST_DRAWS))
    for _ in range(0, FEWEST_DRAWS, batch):
        luck = rng.standard_gamma(worth, (batch, design.group_count)) / worth
        tables = _tables(rows, columns, luck[:, groups] * design.weights)
        for end in (0, -1):
            like = rng.integers(len(design), size=batch)
            imagined = design.weights[like] * rng.standard_exponential(batch)
            tables[np.arange(batch), end, columns[like]] += imagined
        yield tables
