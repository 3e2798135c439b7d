"""A batch finds which of its calls are missing, and makes them. Replies are the checkpoint."""

import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from sqlalchemy import Integer, cast, func, select
from sqlalchemy.orm import Session

from blindcal.db.database import Database, patiently
from blindcal.errors import BlindcalError
from blindcal.generation.caller import Call, Caller
from blindcal.generation.jobs import (
    PROMPT_CHANGED,
    last_replies_to_requests,
    replies_to_requests,
    requests_at,
)
from blindcal.generation.models import Job, Reply, StoredRequest
from blindcal.generation.replies import save_outcomes
from blindcal.items.content import Content
from blindcal.judges.base import LiveJudge
from blindcal.studies.models import Item, SchemeVersion

COMMIT_EVERY_SECONDS = 0.2
CALLS_PER_SLOT = 4
MIN_CALLS = 64

Work = TypeVar("Work")


def pending_batches(session: Session, job: Job) -> list[range]:
    """The positions of the requests in each batch that has a call still to make."""
    slots = job.judge.live().settings.max_concurrency
    size = max(max(CALLS_PER_SLOT * slots, MIN_CALLS) // job.k, 1)
    answered = select(func.count()).where(last_replies_to_requests(job)).scalar_subquery()
    pending = select(cast(StoredRequest.position // size, Integer)).distinct()
    numbers = session.scalars(
        pending.where(
            StoredRequest.job_id == job.id, StoredRequest.position.is_not(None), answered < job.k
        )
    )
    return _shuffled(job, [range(n * size, (n + 1) * size) for n in sorted(numbers)])


def run_batch(
    database: Database,
    job: Job,
    caller: Caller,
    positions: range,
    ask_for_slots: Callable[[], None],
) -> None:
    def missing() -> list[Call]:
        with database.read() as session:
            return _missing_calls(session, job, caller.judge, positions)

    submission, is_over = caller.submit(patiently(missing)), False
    if not caller.throttle.limit:
        ask_for_slots()
    while not is_over:
        is_over = submission.over.wait(COMMIT_EVERY_SECONDS) or caller.is_cut_off
        if arrived := submission.take():
            patiently(partial(save_outcomes, database, job, caller, arrived))
    if submission.bugs:
        raise submission.bugs[0]  # only after every other reply is safe


def _shuffled(job: Job, work: list[Work]) -> list[Work]:
    """Each round has its own order, so that a stretch of bad items cannot block the rest."""
    return random.Random(job.round_id).sample(work, len(work))


def _missing_calls(session: Session, job: Job, judge: LiveJudge, positions: range) -> list[Call]:
    in_batch = requests_at(job, positions)
    replies = select(StoredRequest.request_hash, Reply.sample, Reply.is_last).join(
        Reply, replies_to_requests(job)
    )
    stored = session.execute(replies.where(in_batch)).all()
    attempts = Counter((request_hash, sample) for request_hash, sample, _ in stored)
    answered = {(request_hash, sample) for request_hash, sample, is_last in stored if is_last}
    rows = session.execute(
        select(
            StoredRequest.request_hash,
            StoredRequest.scheme_id,
            StoredRequest.pair_order,
            StoredRequest.references,
            Item.content,
        )
        .join(Item, Item.id == StoredRequest.item_id)
        .where(in_batch)
        .order_by(StoredRequest.position)
    ).all()
    scheme_ids = {row.scheme_id for row in rows}
    schemes = {each: session.get_one(SchemeVersion, each).scheme for each in scheme_ids}
    calls = []
    for row in _shuffled(job, list(rows)):
        content = Content.from_json(row.content)
        request = judge.request(schemes[row.scheme_id], content, row.pair_order, row.references)
        if request.request_hash != row.request_hash:
            raise BlindcalError(PROMPT_CHANGED)
        calls += [
            Call(request, sample, attempt=attempts[row.request_hash, sample])
            for sample in range(job.k)
            if (row.request_hash, sample) not in answered
        ]
    return calls
