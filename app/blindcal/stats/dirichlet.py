"""Smoothed Dirichlet draws: intervals for any statistic of the shares of items in cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from blindcal.messages import Message, message
from blindcal.stats.design import Design
from blindcal.stats.figure import Codes, Figure, Flags, Floats

SEED = 0
PSEUDO_ITEMS = 2
DRAWS = 4000
FEWEST_DRAWS = 500
RANDOM_NUMBERS = 2_000_000
"""Huge tables get fewer draws, to stay near this many numbers."""
LARGE_STRATUM = 20
MOST_BLOCKS = 10
MOST_SHARED_CELLS = 1000
SHARED_TAIL = 0.9
"""Shared draws err alike in every table, so a tail leaves out less by about one standard error."""

NO_ITEMS = message("no_items", "There are no items to compare.")

Statistic = Callable[[Floats], Floats]
"""Maps shares (rows by cells) to one number a row, which is NaN where it is undefined."""


@dataclass(frozen=True)
class Shares:
    observed: Floats
    """One row: the weighted, unsmoothed share of each cell."""
    draws: Floats
    design: Design

    def figure(self, statistic: Statistic, why_undefined: Message = NO_ITEMS) -> Figure:
        if not len(self.design):
            return Figure(note=NO_ITEMS)
        value = float(statistic(self.observed)[0])
        if np.isnan(value):
            return Figure(n=len(self.design), note=why_undefined)
        return self.design.figure_from(value, statistic(self.draws))


class SharedGammas:
    """Random numbers for many tables, where cells in one place with one count get the same ones.

    The cells of any one table are still independent, so its draws are as good as its own would be.
    """

    def __init__(self) -> None:
        self._of_cell = lru_cache(MOST_SHARED_CELLS)(self._draw)

    def draw(self, block: int, shapes: Floats, rows: int) -> Floats:
        cells = enumerate(shapes.round(12).tolist())
        return np.array([self._of_cell(block, cell, shape, rows) for cell, shape in cells]).T

    @staticmethod
    def _draw(block: int, cell: int, shape: float, rows: int) -> Floats:
        return np.random.default_rng([SEED, block, cell]).standard_gamma(shape, rows)


def draw_shares(
    cells: Codes,
    prior: Floats,
    design: Design,
    scores: Floats | Flags,
    fixed: Codes | None = None,
    *,
    pseudo_items: float = PSEUDO_ITEMS,
    seed: int = SEED,
    shared: SharedGammas | None = None,
) -> Shares:
    """Plausible population shares, given the cell that each item fell in.

    `prior` spreads the pseudo-items over the cells, in any unit. `scores` is the outcome, per item,
    whose likeness within groups decides how much an item is worth. `fixed` gives each cell a class
    that the strata were formed by, so that a stratum can hold only the classes seen in it.
    """
    size = len(prior)
    if not len(design):
        return Shares(np.empty((0, size)), np.empty((0, size)), design)

    strata = (np.cumsum(np.bincount(design.strata) > 0) - 1)[design.strata]
    population = np.bincount(strata, design.weights) / design.weights.sum()
    counts = np.bincount(strata * size + cells, minlength=len(population) * size).reshape(-1, size)

    room = np.ones(counts.shape) if fixed is None else _possible_cells(strata, cells, fixed)
    room = room * population[:, None]
    room = np.divide(room, room.sum(axis=0), out=room, where=room > 0)
    worth = design.effective_size(scores) / len(design) * (design.z / design.critical_value) ** 2
    smoothed = counts * worth + room * pseudo_items * prior / prior.sum()

    blocks = _blocks(counts.sum(axis=1))
    rows = int(np.clip(RANDOM_NUMBERS // (size * len(blocks)), FEWEST_DRAWS, DRAWS))
    rng = shared or np.random.default_rng(seed)
    # Stored cell by cell, since NumPy sums many short rows several times slower.
    draws = np.zeros((rows, size), order="F")
    for number, block in enumerate(blocks):
        shapes, scale = _as_one_gamma(smoothed[block], population[block])
        if isinstance(rng, SharedGammas):
            gammas = rng.draw(number, shapes, rows)
        else:
            gammas = np.asfortranarray(rng.standard_gamma(shapes, (rows, size)))
        gammas *= scale
        gammas += shapes * scale * 1e-200  # with tiny shapes, a whole row can underflow to zero
        gammas *= population[block].sum() / gammas.sum(axis=1, keepdims=True)
        draws += gammas
    if shared:
        design = replace(design, tail=design.tail * SHARED_TAIL)
    observed = np.bincount(cells, design.weights, size)
    return Shares(observed[None] / observed.sum(), draws, design)


def near_the_diagonal(size: int) -> Floats:
    """A prior for a table on an ordered scale, where a distant miss is rarer than a near one."""
    steps = np.arange(size)
    return np.asarray(0.25 ** np.abs(steps - steps[:, None]).ravel())


def _possible_cells(strata: Codes, cells: Codes, fixed: Codes) -> Floats:
    seen = np.zeros((strata.max() + 1, fixed.max() + 1))
    seen[strata, fixed[cells]] = 1
    return seen[:, fixed]


def _blocks(labelled: Codes) -> list[Codes]:
    """Each large stratum alone, and the others together.

    A few items cannot show the spread within their stratum: one item shows none at all. Drawn one
    by one, many small strata would give an interval that is far too narrow.
    """
    if len(labelled) == 1:
        return [np.zeros(1, np.intp)]
    order = np.argsort(-labelled, kind="stable")
    alone = min(int((labelled >= LARGE_STRATUM).sum()), MOST_BLOCKS)
    return [block for block in np.split(order, range(1, alone + 1)) if len(block)]


def _as_one_gamma(smoothed: Floats, population: Floats) -> tuple[Floats, Floats]:
    """Each cell's shape and scale, for the mean and variance of the strata's weighted sum.

    For a single stratum this is exactly a Dirichlet draw.
    """
    weights = population / smoothed.sum(axis=1)
    mean, variance = weights @ smoothed, weights**2 @ smoothed
    scale = np.divide(variance, mean, out=np.ones_like(mean), where=mean > 0)
    return mean / scale, scale
