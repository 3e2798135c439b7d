"""Numbers as the report and the terminal write them."""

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


def score(value: float, digits: int = 12) -> str:
    """On the judge's own scale, and by default in full, so that a threshold can be copied."""
    return f"{value:z.{digits}g}".replace("-", "−")


def interval(figure: Interval, places: int = 2) -> str:
    if figure.low is None:
        return ""
    return f"{number(figure.low, places)} to {number(figure.high, places)}"


def with_interval(figure: Interval) -> str:
    value, bounds = number(figure.value), interval(figure)
    return f"{value} ({bounds})" if bounds else value


def percent(value: float | None, places: int = 0) -> str:
    """Only all may read as 100%, and only none as 0%."""
    if value is None:
        return UNDEFINED
    if not places and 0.995 <= value < 1 - 1e-9:
        return ">99%"
    if not places and 1e-9 < value <= 0.005:
        return "<1%"
    return f"{value:z.{places}%}".replace("-", "−")


def points(value: float | None, places: int = 0) -> str:
    """A difference of shares in percentage points, with its sign. Only none may read as 0."""
    if value is None:
        return UNDEFINED
    if abs(value) < 1e-9:
        return "0"
    while round(100 * value, places) == 0:
        places += 1
    return f"{100 * value:+.{places}f}".replace("-", "−")
