"""Which texts are long enough to fold, and how their length is said."""

from blindcal.messages import Message, plural
from blindcal.text import UNSPACED_LETTER

MAX_CHARACTERS = 900
MAX_LINES = 14
LONGEST_USUAL_WORD = 20
"""Longer words on average mean a script without spaces, such as Thai."""


def is_long(text: str) -> bool:
    return len(text) > MAX_CHARACTERS or text.count("\n") >= MAX_LINES


def length_of(text: str) -> Message:
    words = len(text.split())
    if len(text) > LONGEST_USUAL_WORD * words or len(UNSPACED_LETTER.findall(text)) > words:
        return plural(
            "context_characters", "{count:,} character", "{count:,} characters", count=len(text)
        )
    return plural("context_words", "{count:,} word", "{count:,} words", count=words)
