"""What the templates of the app and of the report share: gettext, and the formats of numbers."""

from jinja2 import Environment
from markupsafe import Markup, escape

from blindcal import number_formats
from blindcal.messages import current_translations, filled


def prepare(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.globals.update(_=gettext, ngettext=ngettext, pgettext=pgettext)
    environment.filters.update(
        interval=number_formats.interval,
        number=number_formats.number,
        percent=number_formats.percent,
        span=number_formats.span,
        thousands="{:,}".format,
    )


def gettext(text: str, /, **params: object) -> Markup:
    """Placeholders are a message's. The text may hold HTML, and the parameters are escaped."""
    return _markup(current_translations().gettext(text), params)


def ngettext(one: str, many: str, count: int, /, **params: object) -> Markup:
    return _markup(current_translations().ngettext(one, many, count), params | {"count": count})


def pgettext(context: str, text: str, /, **params: object) -> Markup:
    return _markup(current_translations().pgettext(context, text), params)


def _markup(text: str, params: dict[str, object]) -> Markup:
    return Markup(filled(text, params, escape))
