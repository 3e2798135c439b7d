"""Quantities that many of the report's sentences hold."""

from blindcal.messages import Message, message, plural, verbatim
from blindcal.number_formats import number, percent, points
from blindcal.stats.figure import Figure

ITEMS = plural("count_of_items", "{count:,} item", "{count:,} items")
TIMES = plural("count_of_times", "{count:,} time", "{count:,} times")
UNDEFINED = message("undefined_figure", "unknown")
WITH_INTERVAL = message("figure_with_interval", "{value} ({low} to {high})")
IN_POINTS = message("figure_in_points", "{value} percentage points ({low} to {high})")
IN_POINTS_ALONE = message("figure_in_points_alone", "{value} percentage points")


def estimate(figure: Figure, places: int = 2, *, is_share: bool = False) -> Message:
    """A share is a percentage, with the same precision as `places` decimals."""
    if figure.value is None:
        return UNDEFINED
    value, low, high = (
        percent(each, places - 2) if is_share else number(each, places)
        for each in (figure.value, figure.low, figure.high)
    )
    return verbatim(value) if figure.low is None else WITH_INTERVAL(value=value, low=low, high=high)


def difference_of_shares(figure: Figure) -> Message:
    if figure.value is None:
        return UNDEFINED
    value, low, high = map(points, (figure.value, figure.low, figure.high))
    if figure.low is None:
        return IN_POINTS_ALONE(value=value)
    return IN_POINTS(value=value, low=low, high=high)
