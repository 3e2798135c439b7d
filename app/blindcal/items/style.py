"""The surface of a text, which can sway a judge whatever the text says."""

import re
from typing import NamedTuple, Self

HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE)
LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+•][ \t]|\d{1,3}(?:[.)][ \t]|、))", re.MULTILINE)
BOLD = re.compile(r"\*\*[^*\n]+\*\*")


class Style(NamedTuple):
    length: float
    """In characters, so that languages without spaces count."""
    headings: int
    lists: int
    bold: int

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(len(text), *(len(each.findall(text)) for each in (HEADING, LIST_ITEM, BOLD)))
