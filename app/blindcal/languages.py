"""The languages on offer: English, and each that has a compiled catalogue."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from babel import Locale

from blindcal.messages import message, translated_by

ENGLISH = "en"
CATALOGUES = Path(__file__).parent / "translations"
NOT_OFFERED = message(
    "language_not_offered", "“{code}” is not a language of Blindcal. Use one of: {codes:commas}."
)

_current = ContextVar("language", default=ENGLISH)


def offered() -> list[str]:
    return [ENGLISH, *(code for code, compiled in _places(CATALOGUES) if compiled.exists())]


def names() -> dict[str, str]:
    """By code, each in its own language."""
    return {code: Locale.parse(code).get_display_name() or code for code in offered()}


def checked(code: str) -> str:
    if code not in offered():
        raise ValueError(NOT_OFFERED(code=code, codes=offered()))
    return code


def current() -> str:
    return _current.get()


def tag(code: str | None = None) -> str:
    """A language as HTML and HTTP write it. By default, the current one."""
    return (code or current()).replace("_", "-")


@contextmanager
def in_language(code: str) -> Iterator[None]:
    """Write messages and templates in this language, whoever is reading. Settings go by key."""
    token = _current.set(code)
    try:
        with translated_by(_catalogue(CATALOGUES, code)):
            yield
    finally:
        _current.reset(token)


@lru_cache
def _catalogue(folder: Path, code: str) -> gettext.NullTranslations:
    return gettext.translation("messages", folder, [code], fallback=True)


@lru_cache
def _places(folder: Path) -> list[tuple[str, Path]]:
    """Listed once, as every request asks which languages there are."""
    return sorted((each.parent.name, each / "messages.mo") for each in folder.glob("*/LC_MESSAGES"))
