"""From one reply to one vote."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from blindcal.items.content import Content
from blindcal.judges.calls import Finish
from blindcal.judges.label_maps import labels_by_word, scores_by_word
from blindcal.schemes.base import Scheme
from blindcal.schemes.reading.numbers import score_vocabulary
from blindcal.schemes.reading.thinking import without_thinking
from blindcal.schemes.reply import ParsedReply, values_in
from blindcal.schemes.unreadable import (
    CONFLICTING,
    NO_ANSWER,
    NOT_A_NUMBER,
    NOT_ON_OFFER,
    NUMBER_FOR_A_LABEL,
)
from blindcal.schemes.votes import Vote

ABSTAIN_KEY = "cannot_tell"
"""A field of its own, because a question may have a real label called "unknown"."""
ABSTAINED = Vote(abstained=True)


@dataclass(frozen=True)
class Reading:
    """How one judge's replies are read."""

    pattern: str | None = None
    fallback_pattern: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    wants_score: bool = False
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The study's other spellings of its labels."""


USUAL = Reading()


def read_vote(
    scheme: Scheme,
    content: Content,
    text: str,
    finish: str = Finish.COMPLETE,
    reading: Reading = USUAL,
) -> Vote:
    """For a pair, the vote names a slot; `in_order` maps it to the answer."""
    if finish != Finish.COMPLETE:
        return Vote(unreadable=str(finish))
    reply = ParsedReply.parse(text)
    if reply.is_empty:
        return Vote(unreadable="empty")
    if reading.pattern:
        vote = _by_pattern(scheme, content, text, reading, reading.pattern)
    else:
        vote = _stated(scheme, content, reply, reading)
        if _abstains(reply, content, vote):
            return ABSTAINED
    if vote.unreadable and reading.fallback_pattern:
        found = _by_pattern(scheme, content, text, reading, reading.fallback_pattern)
        return vote if found == NO_ANSWER else found
    return vote


def read_value(scheme: Scheme, content: Content, value: object, reading: Reading) -> Vote:
    """The vote in a value that a program gave as its answer."""
    if not isinstance(value, str):
        fields = value if isinstance(value, dict) else {scheme.answer_key: value}
        value = json.dumps(fields, ensure_ascii=False)
    return read_vote(scheme, content, value, reading=reading)


def in_order(vote: Vote, scheme: Scheme, order: str) -> Vote:
    label = scheme.swapped(vote.label) if order == "ba" else vote.label
    return replace(vote, label=label, order=order) if order else vote


def is_worth_repeating(vote: Vote) -> bool:
    """A reply that was cut off or refused would only be cut off or refused again."""
    return vote.unreadable not in (None, Finish.TRUNCATED, Finish.REFUSED)


def _stated(scheme: Scheme, content: Content, reply: ParsedReply, reading: Reading) -> Vote:
    if reading.wants_score:
        return _score(scheme, content, reply, reading.label_map)
    words = labels_by_word(scheme, reading.label_map, reading.spellings)
    vote = scheme.read_vote(reply, content, words)
    could_be_scored = vote in (NO_ANSWER, NOT_ON_OFFER) and len(scheme.label_names) == 2
    if could_be_scored and not _score(scheme, content, reply, {}).unreadable:
        return NUMBER_FOR_A_LABEL
    return vote


def _score(
    scheme: Scheme, content: Content, reply: ParsedReply, label_map: Mapping[str, str]
) -> Vote:
    from blindcal.schemes.reading.reader import read  # slow to load

    vote = read(reply, content, score_vocabulary(scheme.name, scores_by_word(label_map)))
    if vote in (NO_ANSWER, NOT_ON_OFFER):
        return NOT_A_NUMBER
    return vote if vote.unreadable else Vote(score=vote.label)


def _abstains(reply: ParsedReply, content: Content, vote: Vote) -> bool:
    from blindcal.schemes.reading.reader import own_objects

    if vote.unreadable and reply.prose.strip("*.").lower() == ABSTAIN_KEY:
        return True
    if not reply.values([ABSTAIN_KEY]):
        return False
    flags = (values_in(found, [ABSTAIN_KEY]) for found in own_objects(reply, content))
    return any(str(flag).lower() == "true" for each in flags for flag in each)


def _by_pattern(
    scheme: Scheme, content: Content, text: str, reading: Reading, pattern: str
) -> Vote:
    matches = re.finditer(pattern, without_thinking(text))
    votes: list[Vote] = []
    for said in dict.fromkeys(match[match.lastindex or 0] for match in matches):
        reply = ParsedReply.of_field(scheme.answer_key, said)
        is_abstention = said.lower() == ABSTAIN_KEY
        votes.append(ABSTAINED if is_abstention else _stated(scheme, content, reply, reading))
        if votes[-1] != votes[0]:
            return CONFLICTING
    return votes[0] if votes else NO_ANSWER
