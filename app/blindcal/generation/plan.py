"""Lays out a run's jobs: which judge gets which requests."""

import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from sqlalchemy.orm import Session

from blindcal.db.base import Base, Values, insert_new, now
from blindcal.db.bulk import Bulk
from blindcal.generation.jobs import count_answered
from blindcal.generation.models import Job, Reply, StoredRequest
from blindcal.generation.usage import usage_of
from blindcal.items.record import ItemRecord
from blindcal.judges.base import GivenReply, Judge, Workload
from blindcal.judges.calls import Finish
from blindcal.judges.token_counts import TokenCounts
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Unfinished, UnfinishedKind

Insert = Callable[[type[Base], Iterable[Values], Values], None]


@dataclass(frozen=True)
class Plan:
    study_id: int
    run_id: int | None
    items: Mapping[int, ItemRecord]
    schemes: Mapping[int, Scheme]

    def add(
        self, session: Session, judge: Judge, k: int, budget: float | None, *, afresh: bool = False
    ) -> Job:
        """`afresh` stores its replies separately, so that no stored one is reused."""
        job, work = self._lay_out(judge, k, budget)
        if afresh:
            job.reply_key = secrets.token_hex()
        session.add(job)
        session.flush()
        self._store(partial(insert_new, session), job, work)
        _count_stored_replies(session, job)
        return job

    def add_in_steps(self, bulk: Bulk, judge: Judge, k: int, budget: float | None) -> Job:
        """For any number of items. Add the job to the session that finishes the import."""
        job, work = self._lay_out(judge, k, budget)
        with bulk.database.write() as session:
            session.add(job)
            session.flush()
            session.add(Unfinished(part=UnfinishedKind.JOB, row_id=job.id))
        self._store(bulk.insert, job, work)
        with bulk.database.read() as session:
            _count_stored_replies(session, job)
        return job

    def _lay_out(self, judge: Judge, k: int, budget: float | None) -> tuple[Job, Workload]:
        work = judge.plan(list(self.items.values()), list(self.schemes.values()), k)
        job = Job(
            study_id=self.study_id,
            run_id=self.run_id,
            name=judge.name,
            reply_key=judge.reply_key,
            settings=judge.stored_settings(),
            study_settings=judge.study.model_dump(mode="json"),
            k=work.k,
            orders=work.orders,
            budget=budget,
        )
        return job, work

    def _store(self, insert: Insert, job: Job, work: Workload) -> None:
        item_ids = {item.key: item_id for item_id, item in self.items.items()}
        scheme_ids = {scheme.name: scheme_id for scheme_id, scheme in self.schemes.items()}
        tokens: dict[str, float] = {}
        given: dict[str, Mapping[int, GivenReply]] = {}

        def requests() -> Iterator[dict[str, object]]:
            for request in work.requests:
                position = None if request.request_hash in tokens else len(tokens)
                tokens[request.request_hash] = request.prompt_tokens
                if request.given:
                    given[request.request_hash] = request.given
                yield {
                    "item_id": item_ids[request.item_key],
                    "scheme_id": scheme_ids[request.scheme],
                    "pair_order": request.order,
                    "request_hash": request.request_hash,
                    "position": position,
                    "references": request.references,
                }

        insert(StoredRequest, requests(), {"job_id": job.id})
        # Rows that need no default are stored faster.
        alike = {"attempt": 0, "is_last": True, "had_schema": True, "created_at": now()}
        alike |= {"reply_key": job.reply_key, "finish": Finish.COMPLETE.value}
        insert(Reply, _replies(given), alike)
        job.calls = (len(tokens) - len(given)) * work.k + sum(map(len, given.values()))
        job.prompt_tokens = fmean(tokens.values() or [0])


def _count_stored_replies(session: Session, job: Job) -> None:
    if job.judge.is_recorded:  # all of them were stored just now, and name no model
        job.answered, job.tally = job.calls, TokenCounts()
        return
    job.answered = count_answered(session, job)
    job.tally = TokenCounts(served_models=list(usage_of(session, job).served_models))


def _replies(given: Mapping[str, Mapping[int, GivenReply]]) -> Iterator[dict[str, object]]:
    for request_hash in sorted(given):  # in the order of the key, which writes fewer pages
        for sample, reply in given[request_hash].items():
            yield {
                "request_hash": request_hash,
                "sample": sample,
                "text": reply.text,
                "recorded_vote": reply.vote,
            }
