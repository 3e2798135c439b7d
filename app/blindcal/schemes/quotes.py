"""Finds a judge's quotation in the text, since models cannot count characters."""

import re
from itertools import takewhile

from blindcal.schemes.reply import fold
from blindcal.text import FULL_WIDTH, UNSPACED_LETTER, without_optional_spaces

Place = tuple[int, int]

LOOK_ALIKES = ("'‘’", '"“”\u300c\u300d', "-–—", ".\u3002", ",\u3001")
_KINDS = [kind + FULL_WIDTH[kind[0]] for kind in LOOK_ALIKES]
_CLASSES = {
    char: f"[{re.escape(kind)}]"
    for kind in (*map("".join, FULL_WIDTH.items()), *_KINDS)
    for char in kind
}


def places_of(quote: str, before: str, text: str) -> list[Place]:
    """The places that fit best: as typed, as whole words, and after the words in `before`."""
    quote = quote.strip()
    if not quote or len("".join(quote.split())) > len(text):
        return []
    places = _find(re.escape(quote), text) or _find(f"(?i:{_loose(quote)})", text)
    places = [place for place in places if _is_whole(place, text)] or places
    if len(places) < 2:
        return places
    before = before[-len(text) :]
    fits = {place: _shared_ending(before, text[: place[0]]) for place in places}
    best = max(fits.values())
    return [place for place in places if fits[place] == best]


def _find(pattern: str, text: str) -> list[Place]:
    return [match.span() for match in re.finditer(pattern, text)]


def _loose(quote: str) -> str:
    """Allows what models change in copying: spacing, width, and the style of punctuation."""
    quote = without_optional_spaces(" ".join(quote.split()))
    pattern = []
    for at, char in enumerate(quote):
        if at and UNSPACED_LETTER.search(quote, at - 1, at + 1):
            pattern.append(r"\s*+")
        pattern.append(r"\s+" if char == " " else _CLASSES.get(char) or re.escape(char))
    return "".join(pattern)


def _is_whole(place: Place, text: str) -> bool:
    """Whether neither end cuts a word in two. Scripts without spaces have no such ends."""
    cuts = (text[max(edge - 1, 0) : edge + 1] for edge in place)
    return not any(len(cut) == 2 and cut.isalnum() and max(cut) < "\u0e00" for cut in cuts)


def _shared_ending(before: str, preceding: str) -> int:
    tail = fold(preceding[-2 * len(before) - 10 :])
    backwards = zip(reversed(fold(before)), reversed(tail), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], backwards)))
