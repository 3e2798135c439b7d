"""Turns a share of votes into the chance that the verdict is correct, by Platt scaling."""

from typing import NamedTuple

import numpy as np

from blindcal.stats.design import Design
from blindcal.stats.dirichlet import SEED
from blindcal.stats.figure import Codes, Flags, Floats
from blindcal.stats.special import logistic

FOLDS = 5
NEWTON_STEPS = 50


class Recalibration(NamedTuple):
    """Each holds a chance for every item."""

    out_of_fold: Floats
    constant: Floats
    """The accuracy in the other folds: what a recalibration has to beat."""
    refitted: Floats


def recalibrate(confidence: Floats, votes: Codes, right: Flags, design: Design) -> Recalibration:
    """Cross-fitted: no item's chance comes from its own group. Needs `FOLDS` groups."""
    share = (confidence * votes + 0.5) / (votes + 1)
    evidence = np.log(share / (1 - share))
    features = np.column_stack([np.ones(len(design)), evidence])
    groups = np.unique(design.groups, return_inverse=True)[1]
    folds = np.random.default_rng(SEED).permutation(groups.max() + 1)[groups] % FOLDS
    out_of_fold, constant = np.zeros((2, len(design)))
    for fold in range(FOLDS):
        held, rest = folds == fold, folds != fold
        fitted = platt(features[rest], right[rest], design.weights[rest])
        out_of_fold[held] = logistic(features[held] @ fitted)
        constant[held] = design[rest].mean(right[rest])
    refitted = logistic(features @ platt(features, right, design.weights))
    return Recalibration(out_of_fold, constant, refitted)


def platt(features: Floats, right: Flags, weights: Floats) -> Floats:
    """Logistic coefficients. Platt's softened targets keep them finite when nothing is wrong."""
    hits, misses = right.sum(), (~right).sum()
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
    coefficients = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = logistic(features @ coefficients)
        curvature = features.T * (weights * chances * (1 - chances)) @ features
        step = np.linalg.lstsq(curvature, features.T @ (weights * (targets - chances)))[0]
        coefficients += step / max(1, np.abs(step).max())  # a full step can overshoot for ever
        if np.abs(step).max() < 1e-9:
            break
    return coefficients
