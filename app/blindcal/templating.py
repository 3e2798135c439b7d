"""What the templates of the app and of the report share: gettext, and the formats of numbers."""

from typing import Literal

from jinja2 import Environment
from markupsafe import Markup, escape

from blindcal.messages import current_translations, filled
from blindcal.number_formats import Interval, number, percent, points, score


def prepare(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals.update(_=gettext, ngettext=ngettext, pgettext=pgettext)
    environment.filters.update(
        interval=interval,
        number=number,
        in_points=in_points,
        percent=percent,
        points=points,
        score=score,
        span=span,
        thousands="{:,}".format,
    )


def gettext(text: str, /, **params: object) -> Markup:
    """Placeholders are a message's. The text may hold HTML, and the parameters are escaped."""
    return _markup(current_translations().gettext(text), params)


def ngettext(one: str, many: str, count: int, /, **params: object) -> Markup:
    return _markup(current_translations().ngettext(one, many, count), params | {"count": count})


def pgettext(context: str, text: str, /, **params: object) -> Markup:
    return _markup(current_translations().pgettext(context, text), params)


def interval(figure: Interval, places: int = 2) -> str:
    low, high = number(figure.low, places), number(figure.high, places)
    return "" if figure.low is None else gettext("{low} to {high}", low=low, high=high)


def in_points(value: float | None, places: int = 0) -> str:
    shown = points(value, places)
    count = 1 if shown[1:] == "1" else 2
    return ngettext("{difference} point", "{difference} points", count, difference=shown)


def span(figure: Interval, share: bool | Literal["points"] = False) -> str:
    """An interval at its shortest: 91–94%, 0.84–0.90, or for a difference of shares +7 to +28."""
    if figure.low is None:
        return ""
    written = points if share == "points" else percent if share else number
    low, high = written(figure.low), written(figure.high)
    if not (low[0].isdigit() and high[0].isdigit()):  # a dash beside a sign is hard to read
        return gettext("{low} to {high}", low=low, high=high)
    return f"{low.removesuffix('%')}–{high}"


def _markup(text: str, params: dict[str, object]) -> Markup:
    return Markup(filled(text, params, escape))
