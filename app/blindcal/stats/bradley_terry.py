"""Penalised logistic fits with bootstrap draws, and the ratings of systems that they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.dirichlet import SEED
from blindcal.stats.figure import Codes, Figure, Floats
from blindcal.stats.special import logistic

PENALTY = 0.25
"""Times the sum of squared parameters. It keeps an unbeaten system's rating finite."""
MEAN_RATING = 1000
ELO = 400 / np.log(10)
DRAWS = 400
FEWEST_REPEATS = 5
MOST_CELLS_TO_REFIT = 500_000


@dataclass(frozen=True)
class Fit:
    values: Floats
    draws: Floats
    design: Design

    def figure(self, value: float, draws: Floats) -> Figure:
        return self.design.figure_from(value, draws)


def fit_logistic(table: Floats, outcomes: Floats, design: Design, imagined: Floats) -> Fit:
    """Outcomes run from 0 to 1. Each draw reweights whole groups, moves the penalty's centre, and
    adds wins and losses on the `imagined` rows: or every draw of an unbeaten system is alike."""
    rng, size = np.random.default_rng(SEED), table.shape[1]
    weights = design.weights / design.weights.mean() * design.weight_efficiency
    groups = np.unique(design.groups, return_inverse=True)[1]
    values = _newton(table, outcomes, weights[None], np.zeros((1, size)))[0]
    centres = rng.normal(0, (2 * PENALTY) ** -0.5, (DRAWS, size))
    if table.size * size <= MOST_CELLS_TO_REFIT:
        resampled = rng.standard_exponential((DRAWS, groups.max() + 1))[:, groups]
        extra = rng.standard_gamma(min(size / (2 * len(imagined)), 1), (DRAWS, 2 * len(imagined)))
        table = np.vstack([table, imagined, imagined])
        outcomes = np.append(outcomes, np.repeat([0, 1], len(imagined)))
        draws = _newton(table, outcomes, np.hstack([weights * resampled, extra]), centres)
        return Fit(values, draws, design)

    # With this much data, one step from the estimate is as good as a refit.
    chances, pulls = logistic(table @ values), np.zeros((groups.max() + 1, size))
    np.add.at(pulls, groups, table * (weights * (outcomes - chances))[:, None])
    shifts = np.array([(rng.standard_exponential(len(pulls)) - 1) @ pulls for _ in range(DRAWS)])
    curvature = table.T * (weights * chances * (1 - chances)) @ table + 2 * PENALTY * np.eye(size)
    steps = np.linalg.solve(curvature, (shifts + 2 * PENALTY * centres).T).T
    return Fit(values, values + steps, design)


@dataclass(frozen=True)
class Games:
    first: Codes
    second: Codes
    outcomes: Floats
    """1, 0.5 or 0, for the first side."""
    systems: int
    design: Design

    @property
    def is_connected(self) -> bool:
        # Slow to import, and only rankings need it.
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        met = coo_array((np.ones(len(self.first)), (self.first, self.second)), (self.systems,) * 2)
        return bool(connected_components(met, directed=False)[0] == 1)

    def own_outcomes(self, system: int) -> Floats:
        return np.append(
            self.outcomes[self.first == system], 1 - self.outcomes[self.second == system]
        )

    def left_by_matchups(self, edge: Floats) -> float:
        """The share of the first side's edge that is not explained by which two systems met.

        It is 1 where there is no edge, or where hardly any two systems meet twice.
        """
        edge = edge * np.sign(self.second - self.first)
        pairs = np.sort([self.first, self.second], axis=0)
        matchups = np.unique(pairs[0] * self.systems + pairs[1], return_inverse=True)[1]
        means = np.bincount(matchups, edge) / np.bincount(matchups)
        repeats = len(edge) - len(means)
        if repeats < FEWEST_REPEATS or not edge.any():
            return 1
        return float(((edge - means[matchups]) ** 2).sum() / repeats / (edge**2).mean())

    def rate(self, controls: Floats | None = None) -> "Ratings":
        table, met = self.sides, np.unique(np.sort([self.first, self.second], axis=0), axis=1)
        imagined = np.eye(self.systems)[met[0]] - np.eye(self.systems)[met[1]]
        if controls is not None:
            table = np.hstack([table, controls])
            imagined = np.pad(imagined, [(0, 0), (0, controls.shape[1])])
        return Ratings(fit_logistic(table, self.outcomes, self.design, imagined), self.systems)

    @property
    def sides(self) -> Floats:
        """A row for each game and a column for each system: 1 if it is first, −1 if second."""
        return np.eye(self.systems)[self.first] - np.eye(self.systems)[self.second]


@dataclass(frozen=True)
class Ratings:
    fit: Fit
    systems: int

    @cached_property
    def values(self) -> Floats:
        return _on_elo_scale(self.fit.values[: self.systems])

    @cached_property
    def draws(self) -> Floats:
        return _on_elo_scale(self.fit.draws[:, : self.systems])

    def rating(self, system: int) -> Figure:
        return self.fit.figure(self.values[system], self.draws[:, system])

    def gap(self, first: int, second: int) -> Figure:
        drawn = self.draws[:, first] - self.draws[:, second]
        return self.fit.figure(self.values[first] - self.values[second], drawn)

    def rank_range(self, system: int) -> list[int]:
        """From below all that clearly beat it, to above all that it clearly beats."""
        signs = [self.gap(system, other).sign for other in range(self.systems)]
        return [1 + signs.count(-1), self.systems - signs.count(1)]


def _on_elo_scale(strengths: Floats) -> Floats:
    return np.asarray(MEAN_RATING + ELO * (strengths - strengths.mean(axis=-1, keepdims=True)))


def _newton(table: Floats, outcomes: Floats, weights: Floats, centres: Floats) -> Floats:
    """A fit for each row of weights."""
    size, values = table.shape[1], np.zeros_like(centres)
    for _ in range(50):
        chances = logistic(values @ table.T)
        pull = (weights * (outcomes - chances)) @ table - 2 * PENALTY * (values - centres)
        spread = weights * chances * (1 - chances)
        curvature = np.stack([spread @ (table * table[:, [at]]) for at in range(size)], axis=1)
        step = np.linalg.solve(curvature + 2 * PENALTY * np.eye(size), pull[..., None])[..., 0]
        values += step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / 2, 1)
        if np.abs(step).max() < 1e-6:
            break
    return values
