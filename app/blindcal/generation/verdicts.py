"""From replies to votes to verdicts."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Select, Text, case, func, select
from sqlalchemy.orm import Session

from blindcal.config.settings import PairwiseRules
from blindcal.db.base import insert_new
from blindcal.db.database import Database
from blindcal.db.memo import Memo
from blindcal.digest import digest
from blindcal.generation.jobs import last_replies_to_requests, replies_to_requests, requests_at
from blindcal.generation.models import Job, Reply, StoredRequest, StoredVerdict
from blindcal.items.content import Content
from blindcal.judges.base import Judge
from blindcal.judges.votes import in_order
from blindcal.schemes.base import Scheme
from blindcal.schemes.votes import Verdict, Vote
from blindcal.studies.models import Item

FEWEST_ITEMS_PER_STEP, MOST_ITEMS_PER_STEP = 100, 500
VOTES_PER_STEP = 5_000
MAX_REMEMBERED = 4096
MAX_EARLY_ITEMS = 50_000
VOTE = (StoredRequest.item_id, StoredRequest.scheme_id, StoredRequest.pair_order, Reply.sample)
_RECORDED_VOTE = Reply.recorded_vote.cast(Text).label("recorded_vote")
# Decoding JSON is most of the work, so a text is fetched only if its vote is not recorded.
_TO_READ = (
    Reply.attempt,
    case((Reply.recorded_vote.is_(None), Reply.text)).label("text"),
    Reply.finish,
    _RECORDED_VOTE,
    Reply.logprobs,
)
_RECORDED_LINES = func.aggregate_strings(
    StoredRequest.pair_order
    + " "
    + Reply.sample.cast(Text)
    + " "
    + func.coalesce(Reply.recorded_vote.cast(Text), "")
    + "\n",
    "",
)
"""In no sure order. A line ends in a space where no vote is recorded."""

OrderedVotes = list[tuple[str, Vote]]
PlacedVote = tuple[int, int, str, Vote]
"""After the ids of its item and question, and the order of a pair."""


class _Early(NamedTuple):
    """An item's verdicts, from before its job was done."""

    replies: int
    """Replies are only ever added, so while their number holds, so do the verdicts."""
    verdicts: str
    """With the ids of their questions. As JSON they take far less memory."""


_EARLY = Memo[dict[int, _Early]](32)


def reduce_early(
    session: Session,
    job: Job,
    schemes: Mapping[int, Scheme],
    rules: PairwiseRules,
    positions: range,
) -> None:
    """Do a batch's part of `settle` while other calls are in flight.

    The verdicts stay in memory, as a new label map or a later reply may still change them.
    """
    early = _early_verdicts(job, rules)
    if len(early) >= MAX_EARLY_ITEMS:
        return
    asked = select(StoredRequest.item_id).where(requests_at(job, positions))
    item_ids = sorted(set(session.scalars(asked)))
    counts = _count_replies(session, job, item_ids)  # first, so that it misses any later reply
    rows = _Reducer(job, schemes, rules).rows(session, list(counts))
    for item_id, own in groupby(rows, key=itemgetter("item_id")):
        verdicts = json.dumps([(row["scheme_id"], row["verdict"]) for row in own])
        early[item_id] = _Early(counts[item_id], sys.intern(verdicts))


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
    reducer, early = _Reducer(job, schemes, rules), _early_verdicts(job, rules)
    for some in reducer.in_steps(item_ids):
        with database.read() as session:
            verdicts = _take_unchanged(session, job, early, some)
            if rest := sorted(set(some) - {row["item_id"] for row in verdicts}):
                verdicts += reducer.rows(session, rest)
        with database.write() as session:
            insert_new(session, StoredVerdict, verdicts)


def verdicts_of(
    session: Session, job_id: int, scheme_id: int, among: Select[int] | None = None
) -> dict[int, Verdict]:
    """By item id. Many are equal, and those are one object."""
    rows = select(StoredVerdict.item_id, StoredVerdict.verdict.cast(Text))
    if among is not None:
        rows = rows.where(StoredVerdict.item_id.in_(among))
    decoded = lru_cache(MAX_REMEMBERED)(lambda stored: Verdict.from_json(json.loads(stored)))
    found = session.execute(rows.filter_by(job_id=job_id, scheme_id=scheme_id))
    return {item_id: decoded(stored) for item_id, stored in found}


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
    reducer = _Reducer(job, schemes, rules)
    for some in reducer.in_steps(wanted):
        for row in reducer.rows(session, some):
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


def _early_verdicts(job: Job, rules: PairwiseRules) -> dict[int, _Early]:
    reading = digest(job.settings, job.study_settings, rules.inconsistent)
    return _EARLY.get((job.id, job.round_id, job.replies_until, reading), dict)


def _take_unchanged(
    session: Session, job: Job, early: dict[int, _Early], item_ids: Sequence[int]
) -> list[dict[str, Any]]:
    taken = {item_id: found for item_id in item_ids if (found := early.pop(item_id, None))}
    counts = _count_replies(session, job, list(taken)) if taken else {}
    decoded = lru_cache(MAX_REMEMBERED)(json.loads)
    return [
        {"job_id": job.id, "item_id": item_id, "scheme_id": at, "verdict": verdict}
        for item_id, found in taken.items()
        if found.replies == counts.get(item_id)
        for at, verdict in decoded(found.verdicts)
    ]


def _count_replies(session: Session, job: Job, item_ids: Sequence[int]) -> dict[int, int]:
    counts = select(StoredRequest.item_id, func.count()).join(Reply, replies_to_requests(job))
    counts = counts.where(StoredRequest.job_id == job.id, StoredRequest.item_id.in_(item_ids))
    return dict(session.connection().execute(counts.group_by(StoredRequest.item_id)).all())


class _Reducer:
    """Makes one job's verdicts from its stored replies."""

    def __init__(self, job: Job, schemes: Mapping[int, Scheme], pairwise: PairwiseRules) -> None:
        self.job, self.judge, self.schemes, self.pairwise = job, job.judge, schemes, pairwise
        self._known: dict[tuple[object, ...], dict[str, object]] = {}

    def in_steps(self, item_ids: Sequence[int]) -> Iterator[Sequence[int]]:
        size = VOTES_PER_STEP // max(self.job.k * len(self.schemes), 1)
        size = min(max(size, FEWEST_ITEMS_PER_STEP), MOST_ITEMS_PER_STEP)
        return (item_ids[start : start + size] for start in range(0, len(item_ids), size))

    def rows(self, session: Session, item_ids: Sequence[int]) -> Iterator[dict[str, Any]]:
        named = select(Item.id, Item.identity).where(Item.id.in_(item_ids))
        identities = dict(session.connection().execute(named).all())
        for item_id, at, votes in self._recorded_votes(session, item_ids) or self._grouped_votes(
            session, item_ids
        ):
            stored = self._known.get((at, votes)) if isinstance(votes, str) else None
            if stored is None:
                verdict = self._verdict(identities[item_id], self.schemes[at], votes)
                stored = verdict.to_json()
                # The same votes give any item this verdict, unless its own coin was tossed.
                is_for_any_item = self.schemes[at].has_one_label and not verdict.split
                if isinstance(votes, str) and is_for_any_item and len(self._known) < MAX_REMEMBERED:
                    self._known[at, votes] = stored
            yield {"job_id": self.job.id, "item_id": item_id, "scheme_id": at, "verdict": stored}

    def _verdict(self, identity: str, scheme: Scheme, own: OrderedVotes | str) -> Verdict:
        placed = _votes_in_lines(own) if isinstance(own, str) else own
        votes = [in_order(vote, scheme, order) for order, vote in placed]
        rules = self.judge.rules_for(self.job.orders, identity, scheme.name, self.pairwise)
        return self.judge.reduce(scheme, votes, rules)

    def _recorded_votes(self, session: Session, item_ids: Sequence[int]) -> Sequence[Any]:
        """One text for each item and question, as fetching a row for each vote is most of the work.

        They need no reply's text, and have one attempt each. Empty if a text is to be read.
        """
        if not self.judge.is_recorded:
            return ()
        asked = StoredRequest.item_id, StoredRequest.scheme_id
        lines = replies_of(self.job).with_only_columns(*asked, _RECORDED_LINES).group_by(*asked)
        lines = lines.where(StoredRequest.item_id.in_(item_ids)).order_by(None).order_by(*asked)
        rows = session.connection().execute(lines).all()
        return () if any(" \n" in row[2] for row in rows) else rows

    def _grouped_votes(
        self, session: Session, item_ids: Sequence[int]
    ) -> Iterator[tuple[int, int, OrderedVotes]]:
        for (item, at), own in groupby(self._read_votes(session, item_ids), key=itemgetter(0, 1)):
            yield item, at, list(map(itemgetter(2, 3), own))

    def _read_votes(self, session: Session, item_ids: Sequence[int]) -> Iterator[PlacedVote]:
        shown = select(Item.id, Item.content).where(Item.id.in_(item_ids))
        contents = {item: Content.from_json(stored) for item, stored in session.execute(shown)}
        replies = self._replies(session, item_ids, *VOTE, *_TO_READ)
        for (item, at, order, _), tries in groupby(replies, key=itemgetter(0, 1, 2, 3)):
            yield item, at, order, last_vote(self.judge, self.schemes[at], contents[item], [*tries])

    def _replies(self, session: Session, item_ids: Sequence[int], *columns: Any) -> Sequence[Any]:
        lean = replies_of(self.job).with_only_columns(*columns)
        return session.connection().execute(lean.where(StoredRequest.item_id.in_(item_ids))).all()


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


def _votes_in_lines(lines: str) -> OrderedVotes:
    parts = (line.split(" ", 2) for line in lines.split("\n")[:-1])
    placed = sorted((order, int(sample), vote) for order, sample, vote in parts)
    return [(order, _recorded_vote(vote)) for order, _, vote in placed]


@lru_cache(maxsize=4096)
def _recorded_vote(stored: str) -> Vote:
    return Vote(**json.loads(stored))
