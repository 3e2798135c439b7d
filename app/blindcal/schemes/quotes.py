"""Finds a judge's quotation in the text, since models cannot count characters."""

import re
from itertools import takewhile

from blindcal.schemes.reply import fold

Place = tuple[int, int]

LOOK_ALIKES = ("'‘’", '"“”', "-–—")


def places_of(quote: str, before: str, text: str) -> list[Place]:
    """The places that fit best: as typed, as whole words, and after the words in `before`."""
    quote = quote.strip()
    if not quote or len(" ".join(quote.split())) > len(text):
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
    """Allows what models change in copying: spacing, and the style of quotes and dashes."""
    kinds = {char: f"[{re.escape(kind)}]" for kind in LOOK_ALIKES for char in kind}
    words = ("".join(kinds.get(char) or re.escape(char) for char in word) for word in quote.split())
    return r"\s+".join(words)


def _is_whole(place: Place, text: str) -> bool:
    """Whether neither end cuts a word in two. Scripts without spaces have no such ends."""
    cuts = (text[max(edge - 1, 0) : edge + 1] for edge in place)
    return not any(len(cut) == 2 and cut.isalnum() and max(cut) < "\u0e00" for cut in cuts)


def _shared_ending(before: str, preceding: str) -> int:
    tail = fold(preceding[-2 * len(before) - 10 :])
    backwards = zip(reversed(fold(before)), reversed(tail), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], backwards)))
