"""Fits a jury's weights to human labels.

`votes` has one row an item and one column a member. Its last axis holds the member's share of
votes for each label or, on a scale, its one rating. A score for one of two labels is there for
that label, and negated for the other. A missing vote is NaN.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from blindcal.stats.figure import Codes, Figure, Flags, Floats
from blindcal.stats.thresholds import best_threshold

OWN_PENALTY, OFFSET_PENALTY, SHARED_PENALTY = 2, 0.5, 0.05
RIDGE = 20
FARTHEST = 5
"""In standard deviations. One wild score must not outvote every other member."""
TINY = 1e-9


@dataclass(frozen=True)
class Members:
    """How the members voted on the items of a fit, to estimate a missing vote from the others."""

    means: list[list[float]]
    covariances: list[list[float]]

    @classmethod
    def of(cls, votes: Floats, weights: Floats) -> Self:
        counted = weights[:, None] * ~np.isnan(votes[:, :, 0])
        shares = counted / counted.sum(axis=0).clip(TINY)
        means = np.einsum("nj,njl->jl", shares, np.nan_to_num(votes))
        centred = np.nan_to_num(votes - means) * np.sqrt(shares)[:, :, None]
        return cls(means.tolist(), np.einsum("njl,nkl->jk", centred, centred).tolist())

    def filled(self, votes: Floats) -> Floats:
        """With each missing vote replaced by its regression on the other members' votes."""
        centred, covariances = votes - np.array(self.means), np.array(self.covariances)
        missing = np.isnan(centred[:, :, 0])
        ridge = 0.05 * covariances.diagonal() + TINY
        for gone in np.unique(missing[missing.any(axis=1)], axis=0):
            rows, here = (missing == gone).all(axis=1), ~gone
            among = covariances[np.ix_(here, here)] + np.diag(ridge[here])
            slopes = np.linalg.solve(among, covariances[np.ix_(here, gone)])
            centred[np.ix_(rows, gone)] = np.einsum("nhl,hg->ngl", centred[rows][:, here], slopes)
        return np.asarray(centred + self.means)


@dataclass(frozen=True)
class Standardiser:
    centre: float
    spread: float
    """0 where the values never varied."""

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> Self:
        known = ~np.isnan(values)
        values, weights = values[known], weights[known]
        if len(set(values)) < 2:
            return cls(0, 0)
        largest = np.abs(values).max()  # the square of a huge score would overflow
        mean = np.average(values / largest, weights=weights)
        spread = np.sqrt(np.average((values / largest - mean) ** 2, weights=weights))
        return cls(float(mean * largest), float(spread * largest))

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            standardised = (values - self.centre) / (self.spread or np.inf)
        return np.asarray(standardised.clip(-FARTHEST, FARTHEST))


@dataclass(frozen=True)
class ChoiceFit:
    thresholds: list[Standardiser | None]
    """For a member that gives scores: centred on its threshold for the second label."""
    members: Members
    weights: list[float]
    offsets: list[float]
    """By label."""

    def chances(self, votes: Floats) -> Floats:
        from scipy.special import softmax  # slow to import, and few reports need it

        shares = self.members.filled(_as_shares(votes, self.thresholds))
        totals = np.einsum("njl,j->nl", shares, self.weights) + self.offsets
        return np.asarray(softmax(totals, axis=1))

    def decide(self, votes: Floats) -> tuple[Codes, Floats]:
        """Each item's label, and the chance that it is right."""
        chances = self.chances(votes)
        return chances.argmax(axis=1), chances.max(axis=1)


@dataclass(frozen=True)
class ScaleFit:
    scales: list[Standardiser]
    members: Members
    weights: list[float]
    points: list[int]
    """The places on the scale that people used, rising."""
    cuts: list[float]
    """The weighted sums at which each point after the first begins."""
    accuracies: list[float]
    """How often each of those points was right."""

    def decide(self, votes: Floats) -> tuple[Codes, Floats]:
        """Each item's place on the scale, and the chance that it is right."""
        ratings = self.members.filled(_standardised(votes, self.scales))
        at = _places(ratings[:, :, 0] @ self.weights, self.cuts)
        return np.array(self.points)[at], np.array(self.accuracies)[at]


def fit_choices(votes: Floats, gold: Codes, weights: Floats, are_scores: Flags) -> ChoiceFit:
    """A softmax over Σ (w0 + w_j) · share_j + b. The penalty keeps weights close on few labels."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    weights = weights / weights.mean()
    thresholds = [
        _threshold(votes[:, at, 1], gold == 1, weights) if is_score else None
        for at, is_score in enumerate(are_scores)
    ]
    shares = _as_shares(votes, thresholds)
    members, have_voted = Members.of(shares, weights), ~np.isnan(shares).all(axis=(0, 2))
    features = members.filled(shares)
    _, count, labels = features.shape
    wanted = np.eye(labels)[gold]
    penalties = np.repeat([SHARED_PENALTY, OWN_PENALTY, OFFSET_PENALTY], [1, count, labels])

    def loss(at: Floats) -> tuple[float, Floats]:
        shared, own, offsets = np.split(at, [1, 1 + count])
        logs = log_softmax(np.einsum("njl,j->nl", features, shared + own) + offsets, axis=1)
        errors = (np.exp(logs) - wanted) * weights[:, None]
        by_member = np.einsum("njl,nl->j", features, errors)
        slopes = np.r_[by_member.sum(), by_member, errors.sum(axis=0)]
        return penalties @ at**2 - weights @ (logs * wanted).sum(
            axis=1
        ), slopes + 2 * penalties * at

    start = np.zeros(len(penalties))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-13}).x
    shared, own, offsets = np.split(best, [1, 1 + count])
    return ChoiceFit(thresholds, members, ((shared + own) * have_voted).tolist(), offsets.tolist())


def fit_scale(votes: Floats, gold: Codes, weights: Floats, ratings: Floats) -> ScaleFit:
    """Ridge regression around the members' mean, cut so that each point is as common as people's.

    `ratings` is the number that each code of `gold` stands for.
    """
    weights = weights / weights.mean()
    scales = [Standardiser.of(each, weights) for each in votes[:, :, 0].T]
    standardised, varies = _standardised(votes, scales), np.array([e.spread > 0 for e in scales])
    members = Members.of(standardised, weights)
    features = members.filled(standardised)[:, :, 0]
    count, share = len(scales), varies / max(varies.sum(), 1)
    columns = np.c_[np.ones(len(gold)), features @ share, features]
    normal = columns.T * weights @ columns + np.diag(np.repeat([0, RIDGE], [2, count]))
    best = np.linalg.lstsq(normal, columns.T * weights @ ratings[gold], rcond=1e-10)[0]
    own = (best[1] * share + best[2:]) * varies
    sums = features @ own
    points, wanted = np.unique(gold, return_inverse=True)
    cuts = _quantiles(sums, weights, np.bincount(wanted, weights).cumsum()[:-1]).tolist()
    given = _places(sums, cuts)
    right, total = (
        np.bincount(given, weights * each, len(points)) for each in (given == wanted, 1)
    )
    accuracies = (right + 1 / len(points)) / (total + 1)
    return ScaleFit(scales, members, own.tolist(), points.tolist(), cuts, accuracies.tolist())


def allowing_for_overfit(cross_fitted: Figure, in_sample: Figure, least: float) -> Figure:
    """Moves the low end down by as much as the in-sample estimate is higher, but not below `least`.

    Folds share their training labels, so a fit that follows noise varies more than its items show.
    """
    if cross_fitted.value is None or cross_fitted.low is None or in_sample.value is None:
        return cross_fitted
    optimism = max(in_sample.value - cross_fitted.value, 0)
    return replace(cross_fitted, low=max(cross_fitted.low - optimism, least))


def _threshold(scores: Floats, positive: Flags, weights: Floats) -> Standardiser:
    scale, known = Standardiser.of(scores, weights), ~np.isnan(scores)
    if len(set(positive[known])) < 2:
        return scale
    return replace(scale, centre=best_threshold(scores[known], positive[known], weights[known]))


def _as_shares(votes: Floats, thresholds: list[Standardiser | None]) -> Floats:
    """Half of a score's vote goes to its side of the threshold, and half by how far off it is."""
    shares = votes.copy()
    for at, threshold in enumerate(thresholds):
        if threshold:
            distance = threshold(votes[:, at, 1])
            second = 0.5 + (np.sign(distance) + np.tanh(distance)) / 4
            shares[:, at] = np.c_[1 - second, second]
    return shares


def _standardised(votes: Floats, scales: list[Standardiser]) -> Floats:
    return np.stack([scale(votes[:, at]) for at, scale in enumerate(scales)], axis=1)


def _quantiles(values: Floats, weights: Floats, below: Floats) -> Floats:
    """The values with these weights below them. Equal values stand at the middle of theirs."""
    levels, level = np.unique(values.round(9), return_inverse=True)
    mass = np.bincount(level, weights)
    middles = np.r_[0, mass.cumsum() - mass / 2, mass.sum()]
    return np.asarray(np.interp(below, middles, np.r_[levels[0] - 1e-3, levels, levels[-1] + 1e-3]))


def _places(sums: Floats, cuts: list[float]) -> Codes:
    return np.searchsorted(cuts, sums.round(9), side="right")
