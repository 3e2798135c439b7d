"""Fits a jury's weights to human labels.

`votes` has one row an item and one column a member. Its last axis holds the member's share of
votes for each label or, on a scale, its one rating. A missing vote is NaN.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from blindcal.stats.figure import Codes, Flags, Floats

OWN_PENALTY, OFFSET_PENALTY, SHARED_PENALTY = 2, 0.5, 0.05
RIDGE = 20
FARTHEST = 5
"""In standard deviations. One wild score must not outvote every other member."""
TINY = 1e-9


@dataclass(frozen=True)
class Members:
    """How the members voted on the items of a fit. It holds nothing of the human labels."""

    means: list[list[float]]
    spreads: list[float | None]
    """The standard deviation of a member that is standardised. Shares of votes are not."""
    covariances: list[list[float]]
    """Between members, to estimate a missing vote from the votes that are there."""

    @classmethod
    def of(cls, votes: Floats, weights: Floats, standardised: Flags) -> Self:
        counted = weights[:, None] * ~np.isnan(votes[:, :, 0])
        shares = counted / counted.sum(axis=0).clip(TINY)
        means = np.einsum("nj,njl->jl", shares, np.nan_to_num(votes))
        gaps = np.nan_to_num(votes - means)[:, :, 0]
        largest = np.abs(gaps).max(axis=0)  # the square of a huge score would overflow
        varies = largest > TINY * np.abs(means[:, 0])
        unit = gaps / np.where(varies, largest, np.inf)
        spreads = largest * np.sqrt((shares * unit**2).sum(axis=0))
        kept = [float(each) if on else None for each, on in zip(spreads, standardised, strict=True)]
        own = cls(means.tolist(), kept, [])
        centred = np.nan_to_num(own._centred(votes)) * np.sqrt(shares)[:, :, None]
        return cls(own.means, own.spreads, np.einsum("njl,nkl->jk", centred, centred).tolist())

    @property
    def have_voted(self) -> Flags:
        """False for one with no vote, or whose standardised votes never varied."""
        pairs = zip(self.means, self.spreads, strict=True)
        return np.array([any(mean) if spread is None else spread > 0 for mean, spread in pairs])

    def features(self, votes: Floats) -> Floats:
        """With each missing vote replaced by its regression on the other members' votes."""
        centred, covariances = self._centred(votes), np.array(self.covariances)
        missing = np.isnan(centred[:, :, 0])
        ridge = 0.05 * covariances.diagonal() + TINY
        for gone in np.unique(missing[missing.any(axis=1)], axis=0):
            rows, here = (missing == gone).all(axis=1), ~gone
            among = covariances[np.ix_(here, here)] + np.diag(ridge[here])
            slopes = np.linalg.solve(among, covariances[np.ix_(here, gone)])
            centred[np.ix_(rows, gone)] = np.einsum("nhl,hg->ngl", centred[rows][:, here], slopes)
        are_shares = np.array([spread is None for spread in self.spreads])
        return np.asarray(centred + np.array(self.means) * are_shares[:, None])

    def _centred(self, votes: Floats) -> Floats:
        # A score for one of two labels is ±z/2 for each, so it spreads as an even yes/no vote does.
        width = votes.shape[2]
        units = np.array([1 if each is None else each * width or np.inf for each in self.spreads])
        with np.errstate(over="ignore"):
            centred = (votes - np.array(self.means)) / units[:, None]
        return np.asarray(centred.clip(-FARTHEST / width, FARTHEST / width))


@dataclass(frozen=True)
class ChoiceFit:
    members: Members
    weights: list[float]
    offsets: list[float]
    """By label."""

    def chances(self, votes: Floats) -> Floats:
        scores = np.einsum("njl,j->nl", self.members.features(votes), self.weights)
        return np.asarray(softmax(scores + self.offsets, axis=1))

    def decide(self, votes: Floats) -> tuple[Codes, Floats]:
        """Each item's label, and the chance that it is right."""
        chances = self.chances(votes)
        return chances.argmax(axis=1), chances.max(axis=1)


@dataclass(frozen=True)
class ScaleFit:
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
        at = _places(self.members.features(votes)[:, :, 0] @ self.weights, self.cuts)
        return np.array(self.points)[at], np.array(self.accuracies)[at]


def fit_choices(votes: Floats, gold: Codes, weights: Floats, are_scores: Flags) -> ChoiceFit:
    """A softmax over Σ (w0 + w_j) · share_j + b. The penalty keeps weights close on few labels."""
    from scipy.optimize import minimize  # slow to import, and few reports need it

    weights = weights / weights.mean()
    members = Members.of(votes, weights, are_scores)
    features = members.features(votes) * members.have_voted[:, None]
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
    return ChoiceFit(members, ((shared + own) * members.have_voted).tolist(), offsets.tolist())


def fit_scale(votes: Floats, gold: Codes, weights: Floats, ratings: Floats) -> ScaleFit:
    """Ridge regression around the members' mean, cut so that each point is as common as people's.

    `ratings` is the number that each code of `gold` stands for.
    """
    weights = weights / weights.mean()
    members = Members.of(votes, weights, np.ones(votes.shape[1], bool))
    features = members.features(votes)[:, :, 0]
    count, share = features.shape[1], members.have_voted / max(members.have_voted.sum(), 1)
    columns = np.c_[np.ones(len(gold)), features @ share, features]
    normal = columns.T * weights @ columns + np.diag(np.repeat([0, RIDGE], [2, count]))
    best = np.linalg.lstsq(normal, columns.T * weights @ ratings[gold], rcond=1e-10)[0]
    own = (best[1] * share + best[2:]) * members.have_voted
    sums = features @ own
    points, wanted = np.unique(gold, return_inverse=True)
    cuts = _quantiles(sums, weights, np.bincount(wanted, weights).cumsum()[:-1]).tolist()
    given = _places(sums, cuts)
    right, total = (
        np.bincount(given, weights * each, len(points)) for each in (given == wanted, 1)
    )
    accuracies = (right + 1 / len(points)) / (total + 1)
    return ScaleFit(members, own.tolist(), points.tolist(), cuts, accuracies.tolist())


def _quantiles(values: Floats, weights: Floats, below: Floats) -> Floats:
    """The values with these weights below them. Equal values stand at the middle of theirs."""
    levels, level = np.unique(values.round(9), return_inverse=True)
    mass = np.bincount(level, weights)
    middles = np.r_[0, mass.cumsum() - mass / 2, mass.sum()]
    return np.asarray(np.interp(below, middles, np.r_[levels[0] - 1e-3, levels, levels[-1] + 1e-3]))


def _places(sums: Floats, cuts: list[float]) -> Codes:
    return np.searchsorted(cuts, sums.round(9), side="right")
