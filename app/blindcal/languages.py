"""The languages on offer: English, and each that has a compiled catalogue."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from blindcal.messages import message, translated_by

ENGLISH = "en"
CATALOGUES = Path(__file__).parent / "translations"
NOT_OFFERED = message(
    "language_not_offered", "“{code}” is not a language of Blindcal. Use one of: {codes:commas}."
)


def offered() -> list[str]:
    compiled = CATALOGUES.glob("*/LC_MESSAGES/messages.mo")
    return [ENGLISH, *sorted(path.parts[-3] for path in compiled)]


def checked(code: str) -> str:
    if code not in offered():
        raise ValueError(NOT_OFFERED(code=code, codes=offered()))
    return code


@contextmanager
def in_language(code: str) -> Iterator[None]:
    """Write messages and templates in this language, whoever is reading. Settings go by key."""
    with translated_by(gettext.translation("messages", CATALOGUES, [code], fallback=True)):
        yield
