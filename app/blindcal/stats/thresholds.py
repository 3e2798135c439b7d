"""Picks the threshold for a score, and the folds that let it be measured fairly."""

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.dirichlet import SEED
from blindcal.stats.figure import Codes, Flags, Floats

FOLDS = 5
FEWEST_OF_A_CLASS = 2
"""In different groups, so that the threshold of every fold is fitted on both classes."""


def best_threshold(scores: Floats, positive: Flags, weights: Floats) -> float:
    """The midpoint of neighbouring scores with the highest kappa. The lowest wins a tie.

    Needs both classes. Equal scores have no midpoint, and give that score.
    """
    levels, level = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    shares = weights / weights.sum()
    prevalence = shares[positive].sum()
    missed, rejected = (
        np.bincount(level, shares * side).cumsum()[:-1] for side in (positive, ~positive)
    )
    below = missed + rejected
    chance = prevalence * (1 - below) + (1 - prevalence) * below
    kappas = (prevalence - missed + rejected - chance) / (1 - chance)
    best = int(np.argmax(kappas >= kappas.max() - 1e-12))
    return _between(float(levels[best]), float(levels[best + 1]))


def deal_folds(classes: Flags | Codes, design: Design) -> Codes:
    """Shuffles the groups within each class and deals them out, so a group is never split.

    Mixed groups are dealt between the pure kinds, which spreads each class over the folds.
    """
    groups = np.unique(design.groups, return_inverse=True)[1]
    lowest, highest = np.full(groups.max() + 1, np.inf), np.zeros(groups.max() + 1)
    np.minimum.at(lowest, groups, classes)
    np.maximum.at(highest, groups, classes)
    kinds = lowest + highest
    order = np.lexsort((np.random.default_rng(SEED).random(len(kinds)), kinds))
    return np.asarray((np.argsort(order) % FOLDS)[groups])


def fold_thresholds(scores: Floats, positive: Flags, weights: Floats, folds: Codes) -> Floats:
    """For each fold, the threshold that the other folds give."""
    others = (folds != fold for fold in range(folds.max() + 1))
    return np.array([best_threshold(scores[at], positive[at], weights[at]) for at in others])


def _between(low: float, high: float) -> float:
    """Without the float error that would make 0.15 read as 0.15000000000000002."""
    middle = low / 2 + high / 2
    return next(each for each in (float(f"{middle:.12g}"), middle, high) if low < each <= high)
