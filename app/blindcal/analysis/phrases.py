"""Quantities that many of the report's sentences hold."""

from blindcal.messages import Message, message, plural, verbatim
from blindcal.number_formats import number
from blindcal.stats.figure import Figure

ITEMS = plural("count_of_items", "{count:,} item", "{count:,} items")
UNDEFINED = message("undefined_figure", "undefined")
WITH_INTERVAL = message("figure_with_interval", "{value} ({low} to {high})")


def estimate(figure: Figure, places: int = 2) -> Message:
    if figure.value is None:
        return UNDEFINED
    value, low, high = (number(each, places) for each in (figure.value, figure.low, figure.high))
    return verbatim(value) if figure.low is None else WITH_INTERVAL(value=value, low=low, high=high)
