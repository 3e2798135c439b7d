"""The surface of a text, which can sway a judge whatever the text says."""

import re
from typing import NamedTuple, Self

from blindcal.text import UNSPACED

HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE)
_NUMBER = r"(?:\d{1,3}|[\u4e00\u4e8c\u4e09\u56db\u4e94\u516d\u4e03\u516b\u4e5d\u5341]{1,3})"
"""In digits, or in the Chinese numerals from one to ten."""
LIST_ITEM = re.compile(
    rf"^[ \t\u3000]*(?:[-*+•][ \t]|\d{{1,3}}[.)][ \t]|{_NUMBER}、"
    rf"|(?:[(\uff08]?{_NUMBER}[.)\uff09\uff0e]|[•·\u2460-\u2473]) ?\**[{UNSPACED}])",
    re.MULTILINE,
)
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
