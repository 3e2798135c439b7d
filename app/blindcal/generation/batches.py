"""A batch asks which of its calls are missing, and makes those. Replies are the checkpoint."""

import random
import time
from collections import deque
from functools import partial
from queue import SimpleQueue
from typing import TypeVar

from sqlalchemy import Integer, cast, func, select
from sqlalchemy.orm import Session

from blindcal.db.database import Database, patiently
from blindcal.errors import BlindcalError
from blindcal.generation.caller import Call, Caller, CallOutcome
from blindcal.generation.jobs import last_replies_to_asks, replies_to_asks
from blindcal.generation.models import Ask, Job, Reply
from blindcal.generation.replies import save_outcomes
from blindcal.items.content import Content
from blindcal.judges.model import Judge
from blindcal.studies.models import Item, SchemeVersion

COMMIT_EVERY_SECONDS = 0.2
CALLS_PER_SLOT = 4
MIN_CALLS = 64

Work = TypeVar("Work")


def owed_batches(session: Session, job: Job) -> list[range]:
    """The positions of the asks in each batch that has a call still to make."""
    size = max(max(CALLS_PER_SLOT * job.judge_settings.max_concurrency, MIN_CALLS) // job.k, 1)
    answered = select(func.count()).where(last_replies_to_asks(job)).scalar_subquery()
    owing = select(cast(Ask.position // size, Integer)).distinct()
    numbers = session.scalars(
        owing.where(Ask.job_id == job.id, Ask.position.is_not(None), answered < job.k)
    )
    return _shuffled(job, [range(n * size, (n + 1) * size) for n in sorted(numbers)])


def run_batch(database: Database, job: Job, caller: Caller, positions: range) -> None:
    def missing() -> list[Call]:
        with database.read() as session:
            return _missing_calls(session, job, caller.judge, positions)

    outcomes: SimpleQueue[CallOutcome] = SimpleQueue()
    pending = deque(caller.submit(call, outcomes) for call in patiently(missing))
    finished = []
    while pending:
        time.sleep(COMMIT_EVERY_SECONDS)
        while pending and pending[0].done():
            finished.append(pending.popleft())
        if arrived := [outcomes.get() for _ in range(outcomes.qsize())]:
            patiently(partial(save_outcomes, database, job, caller, arrived))
    for future in finished:
        future.result()  # a bug in one call surfaces only after every other reply is safe


def _shuffled(job: Job, work: list[Work]) -> list[Work]:
    """Each round has its own order, so that a stretch of bad items cannot bar the rest."""
    return random.Random(job.round_id).sample(work, len(work))


def _missing_calls(session: Session, job: Job, judge: Judge, positions: range) -> list[Call]:
    in_batch = (Ask.job_id == job.id, Ask.position.between(positions.start, positions.stop - 1))
    replies = select(Ask.request_hash, Reply.sample, Reply.is_last).join(
        Reply, replies_to_asks(job)
    )
    stored = set(session.execute(replies.where(*in_batch)))
    asks = session.execute(
        select(Ask.request_hash, Ask.scheme_id, Ask.pair_order, Ask.references, Item.content)
        .join(Item, Item.id == Ask.item_id)
        .where(*in_batch)
        .order_by(Ask.position)
    ).all()
    scheme_ids = {ask.scheme_id for ask in asks}
    schemes = {each: session.get_one(SchemeVersion, each).scheme for each in scheme_ids}
    calls = []
    for ask in _shuffled(job, list(asks)):
        content = Content.from_json(ask.content)
        question = judge.question(schemes[ask.scheme_id], content, ask.pair_order, ask.references)
        if question.request_hash != ask.request_hash:
            raise BlindcalError("An upgrade changed this judge's prompt. Start a new run.")
        calls += [
            Call(question, sample, attempt=int((ask.request_hash, sample, False) in stored))
            for sample in range(job.k)
            if (ask.request_hash, sample, True) not in stored
        ]
    return calls
