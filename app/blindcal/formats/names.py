"""Notices one rater's or judge's name in two spellings."""

from collections import defaultdict
from collections.abc import Iterable

from blindcal.messages import Message, message
from blindcal.schemes.reply import fold

ALIKE = message(
    "names_alike",
    "The names {names:commas} are nearly the same, but are counted separately. If they are one "
    "person or judge, use one spelling.",
)


def alike_names(names: Iterable[str]) -> list[Message]:
    spellings = defaultdict(list)
    for name in dict.fromkeys(names):
        spellings[fold(name).rstrip(".")].append(name)
    return [ALIKE(names=each) for each in spellings.values() if len(each) > 1]
