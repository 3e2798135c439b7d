"""From all that a reply states to one vote."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from blindcal.items.content import Content
from blindcal.schemes.reading.bare import bare_statements
from blindcal.schemes.reading.fields import answers_in
from blindcal.schemes.reading.layout import OBJECT, PlainText
from blindcal.schemes.reading.scales import states_another_scale
from blindcal.schemes.reading.statement import Form, Statement, Weight
from blindcal.schemes.reading.statements import statements_in
from blindcal.schemes.reading.vocabulary import Vocabulary
from blindcal.schemes.reading.voice import Voice
from blindcal.schemes.reply import ParsedReply, fold_letters
from blindcal.schemes.unreadable import (
    CONFLICTING,
    NO_ANSWER,
    NOT_ON_OFFER,
    ONLY_QUOTED,
    OTHER_SCALE,
)
from blindcal.schemes.votes import Vote

MAX_STATEMENTS = 2000
"""A reply with more has no one answer."""


def read(reply: ParsedReply, content: Content, words: Vocabulary) -> Vote:
    if len(reply.objects) == 1 and not reply.prose:  # the usual reply, and nothing in it quotes
        vote = _agreed(answers_in(reply.objects[0], words))
    elif reply.prose.lower() in ("true", "false") and not reply.objects:
        vote = _agreed([words.value(reply.prose)])
    else:
        vote = _weigh(reply, content, words)
    if words.scales and not vote.unreadable and _is_on_another_scale(reply, words):
        return OTHER_SCALE
    return vote


def own_objects(reply: ParsedReply, content: Content) -> list[dict[str, Any]]:
    """The objects that the judge gives as its own."""
    if not reply.prose.strip("[], \n") or len(reply.objects) > MAX_STATEMENTS:
        return reply.objects
    layout = PlainText(reply)
    voice = Voice(layout, content)
    weighed = (voice.weighed(place) for place in _places_of_objects(reply, layout))
    return [
        found
        for found, place in zip(reply.objects, weighed, strict=True)
        if place and place.weight > Weight.MENTION
    ]


def _weigh(reply: ParsedReply, content: Content, words: Vocabulary) -> Vote:
    layout = PlainText(reply)
    if not layout.lines:
        return NO_ANSWER
    in_json = (
        place._replace(answer=answer)
        for found, place in zip(reply.objects, _places_of_objects(reply, layout), strict=True)
        for answer in answers_in(found, words)
    )
    every = chain(in_json, statements_in(layout, words), bare_statements(layout, words))
    stated = list(islice(every, MAX_STATEMENTS + 1))
    if len(stated) > MAX_STATEMENTS:
        return CONFLICTING
    voice = Voice(layout, content)
    weighed = sorted(filter(None, map(voice.weighed, stated)), key=lambda each: each.start)
    if any(each.weight > Weight.MENTION for each in weighed):
        return CONFLICTING if voice.takes_back(weighed) else _agreed(_deciding(weighed))
    if any(each.answer is not None for each in stated):
        return ONLY_QUOTED
    return NOT_ON_OFFER if any(each.weight > Weight.ASIDE for each in stated) else NO_ANSWER


def _places_of_objects(reply: ParsedReply, layout: PlainText) -> Iterator[Statement]:
    for source, place in zip(reply.sources, re.finditer(OBJECT, layout.text), strict=True):
        yield Statement(None, Weight.FIRM, Form.MARK, *place.span(), is_binding=True, source=source)


def _deciding(statements: list[Statement]) -> list[Any]:
    """The first of the weightiest statements overrules those before it, but none after it."""
    leader = max(statements, key=lambda each: each.weight)
    return [
        each.answer
        for each in statements
        if each.is_binding or each.start >= leader.start
        if each.weight > Weight.ASIDE or (each.cue and each.cue == leader.cue)
    ]


def _agreed(answers: list[Any]) -> Vote:
    if not answers:
        return NO_ANSWER
    if any(answer != answers[0] for answer in answers):
        return CONFLICTING
    return NOT_ON_OFFER if answers[0] is None else Vote(answers[0])


def _is_on_another_scale(reply: ParsedReply, words: Vocabulary) -> bool:
    text = fold_letters("\n".join([reply.prose, *reply.sources])).replace("*", "")
    return states_another_scale(text, words.scales)
