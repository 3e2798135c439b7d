"""An estimate with its interval, its denominator and the reason for anything missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Figure:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    note: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is nothing but rounding error."""
    return numerator / np.where(denominator > 1e-12, denominator, np.nan)
