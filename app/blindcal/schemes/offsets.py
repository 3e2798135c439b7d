"""Checks an imported span against the words that it says it covers."""

import re
from collections.abc import Iterator
from itertools import islice

from blindcal.messages import message
from blindcal.schemes.quotes import Place

# Label Studio writes a line break in a span's text as a backslash and an n.
SPACING = re.compile(r"(?:\s|\\n)+")
CHARACTER_OR_CRLF = re.compile(r"\r\n|.", re.DOTALL)

MISPLACED = message(
    "span_misplaced",
    "the span from {start} to {end} should cover “{words}”, but the item has “{found}” there; "
    "check that the items hold the same text as the annotation tool did",
)


def place_of(words: str, start: int, end: int, text: str) -> Place:
    """Where the offsets point, however the tool counted; or else the words' only occurrence."""
    wanted = SPACING.sub("", words)
    for first, last in _readings(start, end, text):
        if 0 <= first < last <= len(text) and SPACING.sub("", text[first:last]) == wanted:
            return first, last
    pattern = r"\s+".join(map(re.escape, words.split()))
    if len(found := list(islice(re.finditer(pattern, text), 2))) == 1:
        return found[0].span()
    raise ValueError(MISPLACED(start=start, end=end, words=words[:60], found=text[start:end][:60]))


def _readings(start: int, end: int, text: str) -> Iterator[Place]:
    """JavaScript counts an emoji as two, and a browser or a CSV reader makes CRLF one."""
    yield start, end
    for pieces in (list(text), CHARACTER_OR_CRLF.findall(text)):
        for wide in (1, 2):
            places, counted, place = {0: 0}, 0, 0
            for piece in pieces:
                counted += wide if piece[0] > "\uffff" else 1
                place += len(piece)
                places[counted] = place
            if start in places and end in places:
                yield places[start], places[end]
