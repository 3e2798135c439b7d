"""What a job's replies took, and what served them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from blindcal.generation.jobs import replies_to_requests
from blindcal.generation.models import Job, Reply, StoredRequest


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


def usage_of(session: Session, job: Job) -> Usage:
    """Counts replies that were reused from other runs too."""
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
        .where(StoredRequest.job_id == job.id, StoredRequest.position.is_not(None))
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


def served_models_on(session: Session, job: Job, item_ids: Select[*tuple[Any, ...]]) -> list[str]:
    served = select(Reply.served_model).distinct().select_from(StoredRequest)
    served = served.join(Reply, replies_to_requests(job))
    own = served.where(StoredRequest.job_id == job.id, StoredRequest.item_id.in_(item_ids))
    return sorted(filter(None, session.scalars(own)))
