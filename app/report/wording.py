"""Numbers as the report and the terminal write them."""

from collections.abc import Mapping
from typing import Any

UNDEFINED = "undefined"


def number(value: float | None, places: int = 2) -> str:
    if value is None:
        return UNDEFINED
    # Only a perfect score may look like one.
    while value < 1 - 1e-9 and round(value, places) == 1:
        places += 1
    return f"{value:z.{places}f}".replace("-", "−")


def interval(figure: Mapping[str, Any], places: int = 2) -> str:
    if figure["low"] is None:
        return ""
    return f"{number(figure['low'], places)} to {number(figure['high'], places)}"


def with_interval(figure: Mapping[str, Any], places: int = 2) -> str:
    value, bounds = number(figure["value"], places), interval(figure, places)
    return f"{value} ({bounds})" if bounds else value


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
