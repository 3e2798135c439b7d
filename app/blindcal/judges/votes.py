"""From one reply to one vote."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from blindcal.items.content import Content
from blindcal.judges.calls import Finish
from blindcal.schemes.base import Scheme
from blindcal.schemes.reading import CONFLICTING, NO_ANSWER
from blindcal.schemes.reply import ParsedReply, without_thinking
from blindcal.schemes.votes import Vote

ABSTAIN_KEY = "cannot_tell"
"""A field of its own, because a question may have a real label called "unknown"."""


@dataclass(frozen=True)
class Reading:
    """How one judge's replies are read."""

    pattern: str | None = None
    fallback_pattern: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    wants_score: bool = False


USUAL = Reading()


def read_vote(
    scheme: Scheme,
    content: Content,
    text: str,
    finish: str = Finish.COMPLETE,
    reading: Reading = USUAL,
) -> Vote:
    vote = _read(scheme, content, text, finish, reading, reading.pattern)
    if vote.unreadable and reading.fallback_pattern:
        return _read(scheme, content, text, finish, reading, reading.fallback_pattern)
    return vote


def read_value(scheme: Scheme, content: Content, value: object, reading: Reading) -> Vote:
    """The vote in a value that a program gave as its answer."""
    text = value if isinstance(value, str) else json.dumps({scheme.answer_key: value})
    return read_vote(scheme, content, text, reading=reading)


def _score_in(scheme: Scheme, reply: ParsedReply) -> Vote:
    (said, *_) = reply.values(["score"], [scheme.answer_key]) or [reply.prose]
    with suppress(ValueError):
        if math.isfinite(score := float(str(said))):
            return Vote(score=score)
    return NO_ANSWER


def _read(
    scheme: Scheme, content: Content, text: str, finish: str, reading: Reading, pattern: str | None
) -> Vote:
    """For a pair, the vote names a slot; `in_order` maps it to the answer."""
    if finish != Finish.COMPLETE:
        return Vote(unreadable=str(finish))
    reply = ParsedReply.parse(text)
    if reply.is_empty:
        return Vote(unreadable="empty")
    if pattern:
        return _by_pattern(scheme, content, without_thinking(text), pattern)
    vote = _score_in(scheme, reply) if reading.wants_score else scheme.read_vote(reply, content)
    flagged = any(str(flag).lower() == "true" for flag in reply.values([ABSTAIN_KEY]))
    if flagged or (vote.unreadable and reply.prose.strip("*.").lower() == ABSTAIN_KEY):
        return Vote(abstained=True)
    return vote


def in_order(vote: Vote, scheme: Scheme, order: str) -> Vote:
    label = scheme.swapped(vote.label) if order == "ba" else vote.label
    return replace(vote, label=label, order=order) if order else vote


def is_worth_repeating(vote: Vote) -> bool:
    """A reply that was cut off or refused would only be cut off or refused again."""
    return vote.unreadable not in (None, Finish.TRUNCATED, Finish.REFUSED)


def _by_pattern(scheme: Scheme, content: Content, text: str, pattern: str) -> Vote:
    captured = [match[match.lastindex or 0] for match in re.finditer(pattern, text)]
    votes = [
        Vote(abstained=True)
        if said.lower() == ABSTAIN_KEY
        else scheme.read_vote(ParsedReply([{scheme.answer_key: said}], ""), content)
        for said in captured
    ]
    if not votes:
        return NO_ANSWER
    return votes[0] if all(vote == votes[0] for vote in votes) else CONFLICTING
