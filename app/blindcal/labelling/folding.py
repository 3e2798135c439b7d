"""Which of an item's context fields are folded, and which turns of a pair are shown only once."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from blindcal.items.chats import ChatTurn
from blindcal.items.parts import Part
from blindcal.messages import Message, message, plural
from blindcal.rendering.lengths import is_long, length_of


def folded(context: Mapping[str, Part]) -> dict[str, Message]:
    """The length of each long field, by name. Passages always have a fold, to stand beside."""
    found = {}
    for name, part in context.items():
        text = _words_of(part)
        if part.passages:
            count = len(part.passages)
            pieces = plural("passage_count", "{count:,} passage", "{count:,} passages", count=count)
        elif part.format == "image" or not is_long(text):
            continue
        elif count := len(part.turns):
            pieces = plural("context_turns", "{count:,} turn", "{count:,} turns", count=count)
        else:
            found[name] = length_of(text)
            continue
        found[name] = message(
            "context_pieces", "{pieces}, {length}", pieces=pieces, length=length_of(text)
        )
    return found


def shared_turns(responses: Sequence[Part]) -> list[ChatTurn]:
    """The beginning that two chats have in common. Each keeps its judged turn, or its last."""
    if not responses:
        return []
    first, second = map(_before_the_answer, responses)
    same = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return [turn for turn, _ in same]


def _before_the_answer(part: Part) -> list[ChatTurn]:
    judged = part.judged_turn
    return list(takewhile(lambda turn: turn is not judged, part.turns[:-1]))


def _words_of(part: Part) -> str:
    texts = [passage.text for passage in part.passages]
    for turn in part.turns:
        tools = [each.arguments for each in turn.calls] + [each.text for each in turn.results]
        texts.append(" ".join(filter(None, [turn.thinking, turn.text, *tools])))
    return "\n\n".join(texts) if texts else part.source
