"""Numbers as the report and the terminal write them."""

from collections.abc import Sequence
from typing import Protocol

UNDEFINED = "undefined"


class Interval(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


def number(value: float | None, places: int = 2) -> str:
    if value is None:
        return UNDEFINED
    # Only a perfect score may look like one.
    while places and value < 1 - 1e-9 and round(value, places) == 1:
        places += 1
    return f"{value:z.{places}f}".replace("-", "−")


def interval(figure: Interval, places: int = 2) -> str:
    if figure.low is None:
        return ""
    return f"{number(figure.low, places)} to {number(figure.high, places)}"


def span(figure: Interval, share: bool = False) -> str:
    """An interval at its shortest: 91–94%, or 0.84–0.90."""
    if figure.low is None:
        return ""
    written = percent if share else number
    low, high = written(figure.low), written(figure.high)
    # A dash beside a minus sign is hard to read.
    return f"{low} … {high}" if figure.low < 0 else f"{low.removesuffix('%')}–{high}"


def with_interval(figure: Interval, places: int = 2) -> str:
    value, bounds = number(figure.value, places), interval(figure, places)
    return f"{value} ({bounds})" if bounds else value


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def percent(value: float | None) -> str:
    """Only all may read as 100%, and only none as 0%."""
    if value is None:
        return UNDEFINED
    if 0.995 <= value < 1 - 1e-9:
        return ">99%"
    return "<1%" if 1e-9 < value <= 0.005 else f"{value:z.0%}".replace("-", "−")
