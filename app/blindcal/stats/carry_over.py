"""A label's share in a new batch if the judge errs as before, and the check of that assumption."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, softmax

from blindcal.messages import message
from blindcal.stats.design import Design
from blindcal.stats.dirichlet import NO_ITEMS, SEED, Shares, draw_shares
from blindcal.stats.figure import Figure, Flags, Floats, ratio
from blindcal.stats.rates import JEFFREYS

ONE_CLASS = message(
    "carried_from_one_class",
    "The calibration needs items with and without this human label to carry a rate over.",
)
UNINFORMATIVE = message(
    "carried_from_chance",
    "In calibration the judge was no better than chance on this label, so its verdicts say "
    "nothing about the rate.",
)


@dataclass(frozen=True)
class ErrorRates:
    """How a judge errs on one label. One entry for each item with a human label."""

    holds: Flags
    """Whether people gave the label."""
    says_so: Flags
    """Whether the judge gave it. An item without a verdict counts as not."""
    design: Design

    @property
    def has_both_classes(self) -> bool:
        return bool(self.holds.any() and not self.holds.all())

    def flagged(self, among: bool) -> tuple[float, Floats]:
        """The sensitivity (among True) or false-alarm rate (False), and plausible values of it."""
        observed, draws = (
            ratio(cells[:, 2 * among + 1], cells[:, 2 * among] + cells[:, 2 * among + 1])
            for cells in (self._shares.observed, self._shares.draws)
        )
        return float(observed[0]), np.nan_to_num(draws, nan=0.5)

    def effective_counts(self, among: bool) -> list[int]:
        """Flagged and not, in the plain random sample that would tell as much about this class."""
        flags = self.says_so[self.holds == among]
        if self.design.is_plain or not len(flags):
            return [int(flags.sum()), int((~flags).sum())]
        share, draws = self.flagged(among)
        size = np.clip(draws.mean() * (1 - draws.mean()) / draws.var() - 2, 0, len(flags))
        return [round(size * share), round(size * (1 - share))]

    @cached_property
    def _shares(self) -> Shares:
        """Half a pseudo-item in each cell: in a plain sample, each rate has Jeffreys' Beta."""
        cells = (2 * self.holds + self.says_so).astype(np.intp)
        agrees = self.holds == self.says_so
        return draw_shares(cells, np.ones(4), self.design, agrees, pseudo_items=4 * JEFFREYS)


def carried_share(calibration: ErrorRates, says_so: Flags, batch: Design) -> Figure:
    """Rogan and Gladen's correction of the share of the batch to which the judge gave the label.

    It holds only if the judge errs as it did in calibration. `n` counts the calibration's labels.
    """
    n = len(calibration.design)
    if not (n and len(batch)):
        return Figure(note=NO_ITEMS)
    if not calibration.has_both_classes:
        return Figure(None, 0.0, 1.0, n, ONE_CLASS)
    (found, founds), (alarm, alarms) = calibration.flagged(True), calibration.flagged(False)
    if found - alarm < 1e-12:
        return Figure(None, 0.0, 1.0, n, UNINFORMATIVE)
    share = batch.mean(says_so)
    size = batch.effective_size(says_so) * batch.weight_efficiency
    size *= (batch.z / batch.critical_value) ** 2
    shares = np.random.default_rng(SEED + 1).beta(
        size * share + JEFFREYS, size * (1 - share) + JEFFREYS, len(founds)
    )
    draws = ratio(shares - alarms, founds - alarms).clip(0, 1)
    # A draw in which the judge is no better than chance allows any rate.
    low = float(np.quantile(np.nan_to_num(draws, nan=0), batch.tail))
    high = float(np.quantile(np.nan_to_num(draws, nan=1), 1 - batch.tail))
    value = float(np.clip((share - alarm) / (found - alarm), 0, 1))
    return calibration.design.figure(value, low, high)


def same_errors_p(old: ErrorRates, new: ErrorRates, among: bool) -> float:
    """Fisher's two-sided p for an unchanged sensitivity (among True) or false-alarm rate."""
    (hits, misses), (new_hits, new_misses) = (each.effective_counts(among) for each in (old, new))
    # Each table with these margins is this one with some hits moved from the new row to the old.
    moved = np.arange(-min(hits, new_misses), min(misses, new_hits) + 1)
    tables = np.array([hits + moved, misses - moved, new_hits - moved, new_misses + moved])
    chances = softmax(-gammaln(tables + 1).sum(axis=0))
    return min(float(chances[chances <= chances[moved == 0] * (1 + 1e-7)].sum()), 1)


def errs_differently(old: ErrorRates, new: ErrorRates, carried: Figure, corrected: Figure) -> bool:
    """Whether the new labels contradict the calibration. False is no proof that nothing changed.

    `corrected` is the batch's share from the new labels alone. Each of Fisher's tests is at the
    level `new.design.tail`: to check several labels, divide every design's tail by their count.
    """
    if corrected.minus(carried).sign:
        return True
    return any(same_errors_p(old, new, among) < new.design.tail for among in (True, False))
