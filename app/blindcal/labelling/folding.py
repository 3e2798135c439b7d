"""Which of an item's context fields are long enough to fold, and how long they are."""

from collections.abc import Mapping

from blindcal.items.content import conversation
from blindcal.messages import Message, message, plural

MAX_CHARACTERS = 900
MAX_LINES = 14
LONGEST_USUAL_WORD = 20
"""Longer words on average mean a script without spaces, such as Chinese."""


def folded(context: Mapping[str, str]) -> dict[str, Message]:
    """The length in words of each long field, by name."""
    found = {}
    for name, stored in context.items():
        turns = conversation(stored)
        text = "\n\n".join(turn.text for turn in turns) if turns else stored
        if len(text) > MAX_CHARACTERS or text.count("\n") >= MAX_LINES:
            found[name] = _in_turns(len(turns), _length(text)) if turns else _length(text)
    return found


def _length(text: str) -> Message:
    words = len(text.split())
    if len(text) > LONGEST_USUAL_WORD * words:
        return plural(
            "context_characters", "{count:,} character", "{count:,} characters", count=len(text)
        )
    return plural("context_words", "{count:,} word", "{count:,} words", count=words)


def _in_turns(count: int, length: Message) -> Message:
    turns = plural("context_turns", "{count:,} turn", "{count:,} turns", count=count)
    return message("context_conversation", "{turns}, {length}", turns=turns, length=length)
