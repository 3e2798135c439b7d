"""What changed between two prompts, as pieces of text that were kept, removed or added."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from blindcal.text import WIDE

ALIKE = 0.5
"""Lines that share fewer of their words are shown whole, as a mix of the two is unreadable."""
WORD = re.compile(rf"[{WIDE}]|[^\s{WIDE}]+")
"""Chinese is compared by character."""


class Piece(NamedTuple):
    change: Literal["kept", "removed", "added"]
    text: str


def diff(before: str, after: str) -> list[Piece]:
    old, new = (f"{text}\n".splitlines(keepends=True) for text in (before, after))
    pieces: list[Piece] = []
    for _, then, now in _blocks(old, new):
        is_alike = SequenceMatcher(None, WORD.findall(then), WORD.findall(now)).ratio() >= ALIKE
        by_word = is_alike and then != now
        blocks = _blocks(_words(then), _words(now)) if by_word else [(then == now, then, now)]
        for is_same, removed, added in blocks:
            if is_same:
                pieces.append(Piece("kept", added))
            else:
                pieces += [Piece("removed", removed), Piece("added", added)]
    return [piece for piece in pieces if piece.text]


def _blocks(old: list[str], new: list[str]) -> Iterator[tuple[bool, str, str]]:
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        yield tag == "equal", "".join(old[old_from:old_to]), "".join(new[new_from:new_to])


def _words(text: str) -> list[str]:
    """Each with the spaces before it, so that a changed phrase is one piece."""
    return re.findall(rf"\n|[^\S\n]*(?:{WORD.pattern})|[^\S\n]+", text)
