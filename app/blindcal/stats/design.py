"""How items came to be in a sample: their strata, weights and groups."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from blindcal.messages import Message, message
from blindcal.stats.figure import Codes, Figure, Flags, Floats
from blindcal.stats.special import normal_quantile, student_quantile

TAIL = 0.025
Z = 1.959963984540054
ONE_GROUP = message(
    "one_group", "These items all belong to one group, so no interval can be given."
)
GAP = message(
    "strata_without_labels",
    "{unseen} of the {strata} strata have no human labels ({missed:,} of {items:,} items), so the "
    "figures describe only the other strata.",
)


@dataclass(frozen=True)
class Design:
    """One entry per item. Items of one stratum share a weight."""

    strata: Codes
    weights: Floats
    groups: Codes
    gap: Message | None = None
    """Says which part of the population has no item here. Every figure repeats it."""
    tail: float = TAIL
    """The chance that an interval leaves out on each side. It is less where several are tested."""

    @classmethod
    def simple(cls, n: int) -> Self:
        """Independent items, all drawn with the same probability."""
        return cls(np.zeros(n, np.intp), np.ones(n), np.arange(n))

    @classmethod
    def stratified(
        cls,
        strata: Sequence[str],
        sizes: Mapping[str, int],
        groups: Sequence[Hashable] | None = None,
    ) -> Self:
        """Weights each item by its stratum's size over the number of items here from it."""
        codes = encode(strata)
        weights = np.array([sizes[name] for name in strata]) / np.bincount(codes)[codes]
        clusters = np.arange(len(codes)) if groups is None else encode(groups)
        return cls(codes, weights, clusters, _describe_gap(set(strata), sizes))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: Flags | Codes) -> Self:
        """Some of the items, with the weights that they had."""
        kept = self.strata[chosen], self.weights[chosen], self.groups[chosen]
        return type(self)(*kept, self.gap, self.tail)

    @cached_property
    def group_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.groups)))

    @property
    def is_one_group(self) -> bool:
        return self.group_count == 1 < len(self)

    @property
    def is_stratified(self) -> bool:
        return bool((self.strata != self.strata[:1]).any())

    @property
    def is_plain(self) -> bool:
        """Independent items of equal weight, as textbook tests assume."""
        return self.group_count == len(self) and bool(np.allclose(self.weights, self.weights[:1]))

    @property
    def weight_efficiency(self) -> float:
        """The share of the items that unequal weights leave in effect (Kish)."""
        return float(self.weights.mean() ** 2 / (self.weights**2).mean())

    def ungrouped(self) -> Self:
        return replace(self, groups=np.arange(len(self)))

    @property
    def z(self) -> float:
        return Z if self.tail == TAIL else normal_quantile(1 - self.tail)

    @property
    def critical_value(self) -> float:
        """z for independent items; t for groups, whose variance is itself estimated."""
        if 1 < self.group_count < len(self):
            return student_quantile(self.group_count - 1, 1 - self.tail)
        return self.z

    def mean(self, scores: Floats | Flags) -> float:
        return float((self.weights * scores).sum() / self.weights.sum())

    def effective_size(self, scores: Floats | Flags) -> float:
        """How many independent items would measure the mean score as well as these groups do."""
        n, count = len(self), self.group_count
        if count in (1, n):
            return count
        residuals = self.weights / self.weights.mean() * (scores - self.mean(scores))
        between = (np.bincount(self.groups, residuals) ** 2).sum() * count / (count - 1)
        if between < 1e-12:
            return count
        return float(n * min(1, (residuals**2).sum() / between))

    def standard_error(self, scores: Floats | Flags) -> float:
        """Of the weighted mean, with whole groups as the units. Needs two groups."""
        residuals = self.weights / self.weights.sum() * (scores - self.mean(scores))
        count = self.group_count
        return float(
            np.sqrt((np.bincount(self.groups, residuals) ** 2).sum() * count / (count - 1))
        )

    def figure_from(self, value: float, draws: Floats) -> Figure:
        """With the interval that holds the middle of the draws. Undefined draws are left out."""
        ordered = np.sort(draws[~np.isnan(draws)])
        low, high = (_quantile(ordered, share) for share in (self.tail, 1 - self.tail))
        return self.figure(float(value), low, high)

    def figure(self, value: float, low: float, high: float) -> Figure:
        """The interval is stretched to hold the estimate."""
        if self.is_one_group:
            return Figure(value, n=len(self), note=ONE_GROUP)
        return Figure(value, min(low, value), max(high, value), len(self), self.gap)


def encode(names: Sequence[Hashable]) -> Codes:
    """In the order in which they first appear."""
    codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
    return np.fromiter(map(codes.__getitem__, names), np.intp, len(names))


def _quantile(ordered: Floats, share: float) -> float:
    """As `np.quantile` gives it, which takes five times as long as sorting does."""
    place, past = divmod((len(ordered) - 1) * share, 1)
    below, above = ordered[int(place)], ordered[min(int(place) + 1, len(ordered) - 1)]
    gap = above - below
    return float(below + gap * past if past < 0.5 else above - gap * (1 - past))


def _describe_gap(seen: set[str], sizes: Mapping[str, int]) -> Message | None:
    unseen = [size for name, size in sizes.items() if size and name not in seen]
    if not (seen and unseen):
        return None
    return GAP(
        unseen=len(unseen),
        strata=len(seen) + len(unseen),
        missed=sum(unseen),
        items=sum(sizes.values()),
    )
