"""Lays out a run's jobs: which judge is asked what."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sqlalchemy.orm import Session

from blindcal.db.base import insert_new
from blindcal.digest import digest
from blindcal.generation.jobs import count_answered
from blindcal.generation.models import Ask, Job, Reply
from blindcal.generation.usage import usage_of
from blindcal.items.record import ItemRecord
from blindcal.judges.model import Judge
from blindcal.judges.providers.base import Finish
from blindcal.judges.recorded import RecordedJudge
from blindcal.judges.token_counts import TokenCounts, rough_tokens
from blindcal.schemes.base import Scheme


@dataclass(frozen=True)
class Plan:
    study_id: int
    run_id: int | None
    items: Mapping[int, ItemRecord]
    schemes: Mapping[int, Scheme]

    def add_live(
        self, session: Session, judge: Judge, k: int, budget: float | None, *, afresh: bool = False
    ) -> Job:
        """`afresh` files its replies apart, so that no stored one is reused."""
        settings = judge.settings.model_dump(mode="json")
        job = self._add_job(
            session,
            name=judge.settings.name,
            fingerprint=secrets.token_hex() if afresh else judge.fingerprint,
            k=k,
            settings=settings,
            orders=["ab", "ba"],
            budget=budget,
        )
        requests: dict[str, float] = {}

        def asks() -> Iterator[dict[str, Any]]:
            for item_id, item in self.items.items():
                references = judge.references(item.fields)
                for scheme_id, scheme in self.schemes.items():
                    for order in scheme.orders:
                        question = judge.question(scheme, item.content, order, references)
                        request_hash = question.request_hash
                        position = None if request_hash in requests else len(requests)
                        requests[request_hash] = rough_tokens(question.prompt)
                        ask = _ask(job, item_id, scheme_id, order, request_hash, position)
                        yield ask | {"references": references or None}

        insert_new(session, Ask, asks())
        job.calls = len(requests) * k
        job.prompt_tokens = fmean(requests.values())
        job.answered = count_answered(session, job)
        job.stored_tally = vars(
            TokenCounts(served_models=list(usage_of(session, job).served_models))
        )
        return job

    def add_recorded(self, session: Session, name: str, judge: RecordedJudge) -> None:
        k = 1 + max(slot.sample for slot in judge.replies)
        orders = sorted({slot.order for slot in judge.replies if slot.order})
        job = self._add_job(
            session, name=name, fingerprint=judge.fingerprint(name), k=k, orders=orders
        )
        item_ids = {item.key: item_id for item_id, item in self.items.items()}
        scheme_ids = {scheme.name: scheme_id for scheme_id, scheme in self.schemes.items()}
        asks: dict[str, dict[str, Any]] = {}
        replies = []
        for (key, scheme, order, sample), reply in judge.replies.items():
            if key not in item_ids or scheme not in scheme_ids:
                continue
            request_hash = digest(key, scheme, order)
            if request_hash not in asks:
                ask = _ask(job, item_ids[key], scheme_ids[scheme], order, request_hash, len(asks))
                asks[request_hash] = ask
            replies.append(
                {
                    "fingerprint": job.fingerprint,
                    "request_hash": request_hash,
                    "sample": sample,
                    "text": reply.text,
                    "finish": Finish.COMPLETE,
                    "recorded_vote": reply.vote,
                }
            )
        insert_new(session, Ask, asks.values())
        insert_new(session, Reply, replies)
        job.calls = job.answered = len(replies)

    def _add_job(self, session: Session, **columns: Any) -> Job:
        job = Job(study_id=self.study_id, run_id=self.run_id, **columns)
        session.add(job)
        session.flush()
        return job


def _ask(
    job: Job, item_id: int, scheme_id: int, order: str, request_hash: str, position: int | None
) -> dict[str, Any]:
    return {
        "job_id": job.id,
        "item_id": item_id,
        "scheme_id": scheme_id,
        "pair_order": order,
        "request_hash": request_hash,
        "position": position,
    }
