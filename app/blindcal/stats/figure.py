"""An estimate with its interval, its denominator and the reason for anything missing."""

from dataclasses import dataclass, replace
from math import hypot
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from blindcal.messages import Message, message

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Flags = NDArray[np.bool_]
NO_INTERVAL = message(
    "difference_without_interval",
    "One of the two figures has no interval, so their difference has none.",
)


@dataclass(frozen=True, slots=True)
class Figure:
    """An estimate, its interval (95% unless stated), the number of items, and why any is null."""

    __pydantic_config__: ClassVar = {"json_schema_serialization_defaults_required": True}

    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    note: Message | None = None

    def complement(self) -> "Figure":
        """One minus a share."""
        value, low, high = (None if x is None else 1 - x for x in (self.value, self.high, self.low))
        return Figure(value, low, high, self.n, self.note)

    @property
    def sign(self) -> int | None:
        """1 or −1 where the whole interval is on one side of 0, else 0; None without one."""
        if self.low is None or self.high is None:
            return None
        return (self.low > 0) - (self.high < 0)

    def minus(self, other: "Figure") -> "Figure":
        """For independent figures, from their intervals (Newcombe's method)."""
        ours, theirs = (self.value, self.low, self.high), (other.value, other.low, other.high)
        if None in ours or None in theirs:
            return Figure(n=self.n, note=NO_INTERVAL)
        (value, low, high), (base, base_low, base_high) = np.array([ours, theirs], float).tolist()
        below, above = hypot(value - low, base_high - base), hypot(high - value, base - base_low)
        return Figure(value - base, value - base - below, value - base + above, self.n)

    def spanning(self, other: "Figure") -> "Figure":
        """This estimate, with an interval that holds the other's too."""
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return self
        return replace(self, low=min(self.low, other.low), high=max(self.high, other.high))

    def to_json(self) -> dict[str, float | str | None]:
        return {name: getattr(self, name) for name in self.__slots__}


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is nothing but rounding error."""
    return numerator / np.where(denominator > 1e-12, denominator, np.nan)
