"""What the templates of the app and of the report share: gettext, and the formats of numbers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Literal

import jinja2
from jinja2 import Environment, FileSystemBytecodeCache, pass_environment
from jinja2.bccache import Bucket
from jinja2.filters import do_truncate
from markupsafe import Markup, escape

from blindcal import languages
from blindcal.answer_names import answer_name
from blindcal.messages import UNDEFINED, between, current_translations, filled
from blindcal.number_formats import Interval, number, percent, points, score

WIDE_STOPS = ("\u3002", "\uff01", "\uff1a", "\uff1f")
"""A fullwidth full stop, colon, or exclamation or question mark. Each holds its own space."""
LONGEST_WORD = 30


class CompiledTemplates(FileSystemBytecodeCache):
    """Kept beside their source, as Python keeps modules. Compiling a report's takes a second."""

    def __init__(self, folder: Path, environment_name: str) -> None:
        super().__init__(str(folder / "__pycache__"), f"{environment_name}-%s.jinja")
        # Another Jinja, or other options and filters here, may compile the same source otherwise.
        self._compiler = [Path(each).stat().st_mtime_ns for each in (jinja2.__file__, __file__)]

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(f"{self._compiler}{source}")

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):  # it is compiled again
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):  # the installation may be read-only
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


def prepare(environment: Environment) -> None:
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.concat = _concat  # type: ignore[method-assign]
    environment.globals.update(_=gettext, between=between, ngettext=ngettext, pgettext=pgettext)
    environment.globals.update(language_tag=languages.tag, remembered=_remembered)
    environment.filters.update(
        answer=answer_name,
        commas=lambda parts: Markup(between("commas")).join(parts),
        sentences=lambda parts: Markup(between("sentences")).join(parts),
        interval=interval,
        number=_or_undefined(number),
        in_points=in_points,
        pairs=lambda mapping: tuple(mapping.items()),
        percent=_or_undefined(percent),
        points=_or_undefined(points),
        score=score,
        span=span,
        thousands="{:,}".format,
        truncate=truncate,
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


def _remembered(macro: Callable[..., str]) -> Callable[..., str]:
    """For a macro that is called thousands of times, mostly with the same values."""
    drawn = lru_cache(1024, typed=True)(lambda _language, *values: macro(*values))
    return lambda *values: drawn(current_translations(), *values)


def _or_undefined(write: Callable[..., str]) -> Callable[..., str]:
    return lambda value, *places: str(UNDEFINED) if value is None else write(value, *places)


def _concat(chunks: Iterable[str]) -> str:
    return "".join(chunks if between("sentences") else _closed_up(chunks))


def _closed_up(chunks: Iterable[str]) -> Iterator[str]:
    """Drops the template's own white space after a sentence. Values, which are markup, stay."""
    after_stop = False
    for chunk in chunks:
        is_value = isinstance(chunk, Markup)
        if kept := chunk.lstrip() if after_stop and not is_value else chunk:
            after_stop = is_value and str.endswith(kept, WIDE_STOPS)
            yield kept


@pass_environment
def truncate(
    environment: Environment,
    text: str,
    length: int,
    killwords: bool = False,
    end: str = "…",
    leeway: int | None = None,
) -> str:
    """Jinja's own goes back to the last space, which in Chinese may be most of the way."""
    is_unspaced = " " not in text[: length - len(end)][-LONGEST_WORD:]
    return do_truncate(environment, text, length, killwords or is_unspaced, end, leeway)


def _markup(text: str, params: dict[str, object]) -> Markup:
    return Markup(filled(text, params, escape))
