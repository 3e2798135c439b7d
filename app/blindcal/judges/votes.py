"""From one reply to one vote."""

import re
from dataclasses import replace

from blindcal.items.content import Content
from blindcal.judges.calls import Finish
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.schemes.reading import CONFLICTING, NO_ANSWER
from blindcal.schemes.reply import ParsedReply, without_thinking
from blindcal.schemes.votes import Vote

ABSTAIN_KEY = "cannot_tell"
"""A field of its own, because a question may have a real label called "unknown"."""


def read_vote(
    scheme: Scheme,
    content: Content,
    text: str,
    finish: str = Finish.COMPLETE,
    pattern: str | None = None,
) -> Vote:
    """For a pair, the vote names a slot; `in_order` maps it to the answer."""
    if finish != Finish.COMPLETE:
        return Vote(unreadable=str(finish))
    reply = ParsedReply.parse(text)
    if reply.is_empty:
        return Vote(unreadable="empty")
    if pattern:
        return _by_pattern(scheme, content, without_thinking(text), pattern)
    vote = scheme.read_vote(reply, content)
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


def checked_pattern(pattern: str | None) -> str | None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(
            message(
                "pattern_invalid", "This is not a valid regular expression: {why}.", why=str(error)
            )
        ) from None
    return pattern or None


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
