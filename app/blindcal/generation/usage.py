"""What a job's replies took, and what served them."""

from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from blindcal.generation.jobs import replies_to_requests
from blindcal.generation.models import Job, Reply, StoredRequest
from blindcal.judges.calls import rough_tokens
from blindcal.judges.token_counts import TokenCounts

REPLIES_FOR_ESTIMATE = 1000


@dataclass(frozen=True)
class Usage:
    served_models: dict[str, int]
    """How many replies each gave, in the order in which they first did."""
    input_tokens: int | None
    output_tokens: int | None
    first_reply_at: datetime | None
    last_reply_at: datetime | None
    replies_without_schema: int
    replies_after_move: int


def usage_of(session: Session, job: Job, among: Select[int] | None = None) -> Usage:
    """Counts replies that were reused from other runs too.

    `among` some items, a reply that several of them share counts for each.
    """
    asked = (
        StoredRequest.position.is_not(None) if among is None else StoredRequest.item_id.in_(among)
    )
    first = func.min(Reply.created_at)
    totals = func.sum(Reply.input_tokens), func.sum(Reply.output_tokens)
    rows = session.execute(
        select(
            Reply.served_model,
            func.count(),
            *totals,
            first,
            func.max(Reply.created_at),
            func.count().filter(~Reply.had_schema),
            func.count().filter(Reply.after_move),
        )
        .select_from(StoredRequest)
        .join(Reply, replies_to_requests(job))
        .where(StoredRequest.job_id == job.id, asked)
        .group_by(Reply.served_model)
        .order_by(first)
    ).all()
    return Usage(
        {model: count for model, count, *_ in rows if model},
        sum(row[2] or 0 for row in rows) or None,
        sum(row[3] or 0 for row in rows) or None,
        min((row[4] for row in rows), default=None),
        max((row[5] for row in rows), default=None),
        sum(row[6] for row in rows),
        sum(row[7] for row in rows),
    )


def tokens_to_go_by(session: Session, job: Job) -> TokenCounts:
    """For estimates, which learn from reused replies too. Spending is in `job.tally`."""
    tally = job.tally
    is_enough = tally.votes >= min(job.answered, REPLIES_FOR_ESTIMATE)
    if is_enough or not job.judge.counts_tokens:
        return tally
    rows = session.execute(
        select(Reply.input_tokens, Reply.output_tokens, Reply.text)
        .select_from(StoredRequest)
        .join(Reply, replies_to_requests(job))
        .where(StoredRequest.job_id == job.id, StoredRequest.position.is_not(None))
        .limit(REPLIES_FOR_ESTIMATE)
    ).all()
    return TokenCounts(
        len(rows),
        round(sum(job.prompt_tokens if read is None else read for read, _, _ in rows)),
        round(sum(rough_tokens(text) if wrote is None else wrote for _, wrote, text in rows)),
    )


def served_models_on(session: Session, job: Job, item_ids: Select[*tuple[Any, ...]]) -> list[str]:
    served = select(Reply.served_model).distinct().select_from(StoredRequest)
    served = served.join(Reply, replies_to_requests(job))
    own = served.where(StoredRequest.job_id == job.id, StoredRequest.item_id.in_(item_ids))
    return sorted(filter(None, session.scalars(own)))


def usage_by_question(session: Session, job: Job) -> dict[int, tuple[int, int, int, int, int]]:
    """By question: votes, calls, the votes whose calls all have token counts, and their tokens.

    Items that share a request each count it, as new items would each be paid for.
    """
    tokens = Reply.input_tokens + Reply.output_tokens
    votes = (
        select(
            StoredRequest.scheme_id,
            func.count().label("calls"),
            func.count(tokens).label("metered"),
            func.sum(Reply.input_tokens).label("read"),
            func.sum(Reply.output_tokens).label("wrote"),
        )
        .join(Reply, replies_to_requests(job))
        .where(StoredRequest.job_id == job.id)
        .group_by(
            StoredRequest.item_id, StoredRequest.scheme_id, StoredRequest.pair_order, Reply.sample
        )
        .subquery()
    )
    is_metered = votes.c.metered == votes.c.calls
    totals = select(
        votes.c.scheme_id,
        func.count(),
        func.sum(votes.c.calls),
        func.count().filter(is_metered),
        func.sum(votes.c.read).filter(is_metered),
        func.sum(votes.c.wrote).filter(is_metered),
    ).group_by(votes.c.scheme_id)
    return {
        scheme_id: (count, int(calls), metered, int(read or 0), int(wrote or 0))
        for scheme_id, count, calls, metered, read, wrote in session.execute(totals)
    }


def median_seconds(session: Session, job: Job, scheme_id: int) -> float | None:
    """Of the calls behind a job's replies to one question."""
    timed = select(Reply.seconds).select_from(StoredRequest).join(Reply, replies_to_requests(job))
    timed = timed.where(StoredRequest.job_id == job.id, StoredRequest.scheme_id == scheme_id)
    found = [each for each in session.connection().scalars(timed) if each is not None]
    return median(found) if found else None
