"""From replies to votes to verdicts."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Select, Text, case, func, select
from sqlalchemy.orm import Session

from blindcal.config.settings import PairwiseRules
from blindcal.db.base import insert_new
from blindcal.db.database import Database
from blindcal.digest import digest
from blindcal.generation.jobs import last_replies_to_requests, replies_to_requests
from blindcal.generation.models import Job, Reply, StoredRequest, StoredVerdict
from blindcal.items.content import Content
from blindcal.judges.base import Judge
from blindcal.judges.votes import in_order
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Rules, Verdict, Vote
from blindcal.studies.models import Item

ITEMS_PER_COMMIT = 100
VOTE = (StoredRequest.item_id, StoredRequest.scheme_id, StoredRequest.pair_order, Reply.sample)
# Decoding JSON is most of the work, so a text is fetched only if its vote is not recorded.
_TO_READ = (
    Reply.attempt,
    case((Reply.recorded_vote.is_(None), Reply.text)).label("text"),
    Reply.finish,
    Reply.recorded_vote.cast(Text).label("recorded_vote"),
    Reply.logprobs,
)


def settle(
    database: Database, job: Job, schemes: Mapping[int, Scheme], rules: PairwiseRules
) -> None:
    """Store a job's verdicts, a few items at a time so that labelling never waits long."""
    with database.read() as session:
        asked = (
            select(StoredRequest.item_id)
            .filter_by(job_id=job.id)
            .distinct()
            .order_by(StoredRequest.item_id)
        )
        item_ids = session.scalars(asked).all()
    for start in range(0, len(item_ids), ITEMS_PER_COMMIT):
        with database.read() as session:
            some = list(item_ids[start : start + ITEMS_PER_COMMIT])
            verdicts = list(_reduce(session, job, schemes, rules, some))
        with database.write() as session:
            insert_new(session, StoredVerdict, verdicts)


def verdicts_of(
    session: Session, job_id: int, scheme_id: int, among: Select[int] | None = None
) -> dict[int, Verdict]:
    """By item id."""
    rows = select(StoredVerdict.item_id, StoredVerdict.verdict)
    if among is not None:
        rows = rows.where(StoredVerdict.item_id.in_(among))
    return {
        item_id: Verdict.from_json(stored)
        for item_id, stored in session.execute(rows.filter_by(job_id=job_id, scheme_id=scheme_id))
    }


def verdicts_so_far(
    session: Session,
    job: Job,
    schemes: Mapping[int, Scheme],
    rules: PairwiseRules,
    among: Select[int],
) -> dict[int, dict[int, Verdict]]:
    """By question and item id, those whose every vote has arrived. Nothing is stored."""
    asked = StoredRequest.item_id, StoredRequest.scheme_id
    counts = select(*asked, func.count()).join(Reply, last_replies_to_requests(job))
    counts = counts.where(StoredRequest.job_id == job.id, StoredRequest.item_id.in_(among))
    rows = session.execute(counts.group_by(*asked))
    whole = {(item, at) for item, at, votes in rows if votes >= job.k * len(schemes[at].orders)}
    wanted = sorted({item for item, _ in whole})
    found: dict[int, dict[int, Verdict]] = {scheme_id: {} for scheme_id in schemes}
    for start in range(0, len(wanted), ITEMS_PER_COMMIT):
        for row in _reduce(session, job, schemes, rules, wanted[start : start + ITEMS_PER_COMMIT]):
            if (row["item_id"], row["scheme_id"]) in whole:
                found[row["scheme_id"]][row["item_id"]] = Verdict.from_json(row["verdict"])
    return found


def texts_of(
    session: Session, job: Job, item_ids: Select[*tuple[Any, ...]]
) -> dict[tuple[int, int], list[str]]:
    """The text behind each vote, by item and question."""
    lean = (
        replies_of(job)
        .with_only_columns(*VOTE, Reply.text)
        .where(StoredRequest.item_id.in_(item_ids))
    )
    texts: dict[tuple[int, int], dict[tuple[str, int], str]] = defaultdict(dict)
    for item_id, scheme_id, order, sample, text in session.connection().execute(lean):
        texts[item_id, scheme_id][order, sample] = text  # the last attempt decides
    return {asked: list(by_vote.values()) for asked, by_vote in texts.items()}


def _reduce(
    session: Session,
    job: Job,
    schemes: Mapping[int, Scheme],
    pairwise: PairwiseRules,
    item_ids: list[int],
) -> Iterator[dict[str, Any]]:
    shown = select(Item.id, Item.identity, Item.content).where(Item.id.in_(item_ids))
    items = {item.id: item for item in session.execute(shown)}
    judge = job.judge
    lean = replies_of(job).with_only_columns(*VOTE, *_TO_READ)
    replies = session.connection().execute(lean.where(StoredRequest.item_id.in_(item_ids)))
    for (item_id, scheme_id), group in groupby(replies.all(), key=itemgetter(0, 1)):
        scheme, content = schemes[scheme_id], Content.from_json(items[item_id].content)
        votes = [
            in_order(last_vote(judge, scheme, content, [*attempts]), scheme, order)
            for (order, _), attempts in groupby(group, key=itemgetter(2, 3))
        ]
        rules = rules_for(judge, job.orders, items[item_id].identity, scheme.name, pairwise)
        verdict = judge.reduce(scheme, votes, rules)
        yield {
            "job_id": job.id,
            "item_id": item_id,
            "scheme_id": scheme_id,
            "verdict": verdict.to_json(),
        }


def rules_for(
    judge: Judge, orders: list[str], identity: str, scheme: str, pairwise: PairwiseRules
) -> Rules:
    """For one item and question."""
    return Rules(digest(judge.tie_seed, identity, scheme), orders, pairwise.inconsistent)


def replies_of(job: Job) -> Select[*tuple[Any, ...]]:
    """Every reply to a job, by item, question, order, sample and attempt."""
    place = (*VOTE, Reply.attempt)
    return (
        select(*place, Reply.text, Reply.finish)
        .join(Reply, replies_to_requests(job))
        .where(StoredRequest.job_id == job.id)
        .order_by(*place)
    )


def last_vote(judge: Judge, scheme: Scheme, content: Content, attempts: list[Any]) -> Vote:
    """It needed no retry if today's reader can read its first attempt."""
    if recorded := attempts[-1].recorded_vote:
        return _recorded_vote(recorded)

    def read(reply: Any) -> Vote:
        return judge.vote(scheme, content, reply.text, reply.finish, reply.logprobs)

    first, last = attempts[0], attempts[-1]
    needed_retry = last.attempt and (first.attempt or read(first).unreadable)
    return replace(read(last), asked_again=True) if needed_retry else read(last)


@lru_cache(maxsize=4096)
def _recorded_vote(stored: str) -> Vote:
    return Vote(**json.loads(stored))
