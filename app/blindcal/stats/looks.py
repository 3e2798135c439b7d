"""When a sample may be tested before it is fully labelled, and how strictly."""

import math
from typing import NamedTuple

FEWEST_ITEMS = 25
TAILS = {1 / 8: 0.003, 1 / 4: 0.005, 1 / 2: 0.008, 1: 0.015}
"""The one-sided level of the look at each share of the sample."""


class PlannedLook(NamedTuple):
    size: int
    tail: float


def planned_looks(sample_size: int) -> list[PlannedLook]:
    """The smallest first. The last is the whole sample, however small that is."""
    looks = (PlannedLook(math.ceil(share * sample_size), tail) for share, tail in TAILS.items())
    *early, last = looks
    return [*(look for look in early if look.size >= FEWEST_ITEMS), last]
