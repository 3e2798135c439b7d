"""Notices a judge whose replies cannot be read, before it is paid for all of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Select, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from blindcal.db.memo import Memo
from blindcal.digest import digest
from blindcal.generation.jobs import replies_to_requests
from blindcal.generation.models import Job, Reply, StoredRequest
from blindcal.items.content import Content
from blindcal.judges.base import Judge
from blindcal.judges.calls import Finish, JudgeRequest
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.unreadable import NUMBER_FOR_A_LABEL, fix_for
from blindcal.schemes.votes import Vote
from blindcal.studies.models import Item, SchemeVersion

FEWEST_REQUESTS = 5
"""In any streak, so that one or two hard items cannot pause a judge whose k is large."""
UNREADABLE_IN_A_ROW = 25
"""Votes. A judge that is only often unreadable goes on, and the report says so."""

UNREADABLE = message(
    "replies_unreadable",
    "The judge's replies to “{question}” cannot be read, because they do not name one of the "
    "question's answers. If the judge uses other words, such as Y and N, set {setting.label_map}. "
    "If it gives the answer in another form, set {setting.fallback_pattern}. The stored replies "
    "are then read again at no cost. If the server was at fault, repair it and ask again for the "
    "unreadable replies. Otherwise, change the judge.",
)
ALL_NUMBERS = message(
    "replies_all_numbers",
    "The judge's replies to “{question}” cannot be read, because they are numbers. {fix} The "
    "stored replies are then read again at no cost.",
)
STILL_UNREADABLE = message(
    "replies_still_unreadable",
    "Every call is made, but {count:,} of {total:,} replies cannot be read. If you have repaired "
    "the server, ask again for those replies. Otherwise, set {setting.label_map} or "
    "{setting.fallback_pattern}, or continue without them.",
)
ALL_TRUNCATED = message(
    "replies_all_truncated",
    "The judge's replies to “{question}” cannot be read, because they are cut off before the "
    "answer. Raise {setting.max_tokens} in a new run.",
)


_COUNTS = Memo[Counter[tuple[str, str]]](64)


class ReadReply(NamedTuple):
    """A stored reply, and the vote that it gives today."""

    item_id: int
    request_hash: str
    sample: int
    attempt: int
    text: str
    finish: str
    scheme: Scheme
    content: Content
    vote: Vote


def is_about_reading(problem: Message | None) -> bool:
    codes = UNREADABLE.code, ALL_NUMBERS.code, STILL_UNREADABLE.code, ALL_TRUNCATED.code
    return problem is not None and problem.code in codes


class UnreadableStreaks:
    """Counts each question apart, so that one that works cannot hide one that does not."""

    def __init__(self) -> None:
        self._streaks: dict[str, list[str]] = defaultdict(list)
        self._ever_read: set[str] = set()

    def problem_after(self, request: JudgeRequest, vote: Vote) -> Message | None:
        question = request.scheme.name
        streak = self._streaks[question]
        if not vote.unreadable:
            self._ever_read.add(question)
            streak.clear()
        elif vote.unreadable != Finish.REFUSED:  # a refusal is a finding about the judge
            streak.append(request.request_hash)
            is_long = len(streak) >= UNREADABLE_IN_A_ROW or question not in self._ever_read
            if is_long and len(set(streak)) >= FEWEST_REQUESTS:
                return _problem(question, vote)
        return None


def unreadable_at_the_end(session: Session, job: Job) -> Message | None:
    """Resuming after a streak leaves its replies unreadable, so that is never the last word."""
    problem, tally = unreadable_so_far(session, job, job.judge), job.tally
    if tally.had_streak and tally.unreadable_votes and not problem:
        count = tally.unreadable_votes
        if tally.votes < job.answered:  # the tally leaves out reused replies
            count = max(count, len(unreadable_replies(session, job)))
        return STILL_UNREADABLE(count=count, total=job.answered)
    return problem


def unreadable_so_far(session: Session, job: Job, judge: Judge) -> Message | None:
    """The problem, if this judge can read none of the job's first replies to a question."""
    if not job.must_be_readable:
        return None
    asked = select(StoredRequest.scheme_id).filter_by(job_id=job.id).distinct()
    for scheme_id in session.scalars(asked).all():
        replies = _replies(job).where(
            StoredRequest.scheme_id == scheme_id, Reply.is_last, Reply.finish != Finish.REFUSED
        )
        first = replies.where(Reply.sample == 0).limit(UNREADABLE_IN_A_ROW)
        votes = [reply.vote for reply in _read(session, judge, first)]
        is_enough = len(votes) >= FEWEST_REQUESTS
        if is_enough and all(vote.unreadable for vote in votes):
            return _problem(session.get_one(SchemeVersion, scheme_id).scheme.name, votes[0])
    return None


def changes_no_vote(session: Session, job: Job, judge: Judge) -> bool:
    """Whether some replies are unreadable, and this judge reads every reply as the job's does."""

    def is_unchanged(reply: ReadReply) -> bool:
        vote = judge.vote(reply.scheme, reply.content, reply.text, reply.finish)
        return bool(vote.unreadable and reply.vote.unreadable) or vote == reply.vote

    unreadable, last = unreadable_replies(session, job), _replies(job).where(Reply.is_last)
    every = chain(unreadable, _read(session, job.judge, last))  # the likeliest to change first
    return bool(unreadable) and all(map(is_unchanged, every))


def accept_readable_first_attempts(session: Session, job: Job) -> None:
    """If this reader can read a reply that an earlier one could not, skip the paid retry."""
    second = aliased(Reply)
    is_repeated = exists().where(
        second.reply_key == Reply.reply_key,
        second.request_hash == Reply.request_hash,
        second.sample == Reply.sample,
        second.attempt > Reply.attempt,
    )
    for row in _read(session, job.judge, _replies(job).where(~Reply.is_last, ~is_repeated)):
        if not row.vote.unreadable:
            place = {"request_hash": row.request_hash, "sample": row.sample, "attempt": row.attempt}
            first = update(Reply).filter_by(reply_key=job.reply_key, **place)
            session.execute(first.values(is_last=True))


def unreadable_replies(session: Session, job: Job) -> list[ReadReply]:
    """Those that are a vote's last attempt. A refusal is an answer, so it is not among them."""
    if not job.judge.makes_calls:
        return []
    replies = _replies(job).where(Reply.is_last, Reply.finish != Finish.REFUSED)
    if job.tally.votes >= job.answered:  # none is reused from a run that read it another way
        # Any other reply could be read when it came, or it would have been repeated.
        replies = replies.where((Reply.attempt > 0) | (Reply.finish == Finish.TRUNCATED))
    return [reply for reply in _read(session, job.judge, replies) if reply.vote.unreadable]


def unreadable_counts(session: Session, job: Job) -> Mapping[tuple[str, str], int]:
    """Of `unreadable_replies`, by question and cause."""
    # Replies are only added, except where a job of their judge begins a round or asks again.
    alike = select(Job.id, Job.round_id, Job.answered).filter_by(reply_key=job.reply_key)
    newest = select(func.max(Reply.created_at)).where(Reply.reply_key == job.reply_key)
    replies = frozenset(map(tuple, session.execute(alike))), session.scalar(newest)
    own = job.id, job.round_id, job.answered, job.replies_until, digest(job.settings)
    return _COUNTS.get(
        (own, replies),
        lambda: Counter(
            (each.scheme.name, str(each.vote.unreadable))
            for each in unreadable_replies(session, job)
        ),
    )


def _problem(question: str, vote: Vote) -> Message:
    if vote == NUMBER_FOR_A_LABEL:
        return ALL_NUMBERS(question=question, fix=fix_for(str(vote.unreadable)))
    return (ALL_TRUNCATED if vote.unreadable == Finish.TRUNCATED else UNREADABLE)(question=question)


def _replies(job: Job) -> Select[*tuple[Any, ...]]:
    said = Reply.request_hash, Reply.sample, Reply.attempt, Reply.text, Reply.finish
    return (
        select(StoredRequest.item_id, StoredRequest.scheme_id, *said, Item.content)
        .select_from(StoredRequest)
        .join(Item, Item.id == StoredRequest.item_id)
        .join(Reply, replies_to_requests(job))
        .where(StoredRequest.job_id == job.id, StoredRequest.position.is_not(None))
    )


def _read(session: Session, judge: Judge, replies: Select[*tuple[Any, ...]]) -> Iterator[ReadReply]:
    schemes: dict[int, Scheme] = {}
    for item_id, scheme_id, key, sample, attempt, text, finish, item in session.execute(
        replies
    ).all():
        if scheme_id not in schemes:
            schemes[scheme_id] = session.get_one(SchemeVersion, scheme_id).scheme
        scheme, content = schemes[scheme_id], Content.from_json(item)
        vote = judge.vote(scheme, content, text, finish)
        yield ReadReply(item_id, key, sample, attempt, text, finish, scheme, content, vote)
