"""What the templates of the app and of the report share: gettext, and the formats of numbers."""

from jinja2 import Environment
from markupsafe import Markup, escape

from blindcal.messages import current_translations, filled
from blindcal.number_formats import Interval, number, percent, score


def prepare(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals.update(_=gettext, ngettext=ngettext, pgettext=pgettext)
    environment.filters.update(
        interval=interval,
        number=number,
        percent=percent,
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


def span(figure: Interval, share: bool = False) -> str:
    """An interval at its shortest: 91–94%, or 0.84–0.90."""
    if figure.low is None:
        return ""
    low, high = map(percent if share else number, (figure.low, figure.high))
    if figure.low < 0:  # a dash beside a minus sign is hard to read
        return gettext("{low} to {high}", low=low, high=high)
    return f"{low.removesuffix('%')}–{high}"


def _markup(text: str, params: dict[str, object]) -> Markup:
    return Markup(filled(text, params, escape))
