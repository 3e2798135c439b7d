"""Whether a person's next answer on an item will count. The page says so before they give it."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.exposure.record import blind_until, looks_at_results
from blindcal.labelling.labels import counted, own_answers_while_blind
from blindcal.labelling.models import Assignment, Queue

Caveat = Literal["unblinded", "fixed"]
"""`unblinded`: a label is left out of reports. `fixed`: the blind one stays, whatever follows."""


def caveats(
    session: Session, queue: Queue, rater: str, item_ids: Collection[int]
) -> dict[int, Caveat]:
    """By item. One on which any answer counts has no entry."""
    last_look = max(looks_at_results(session, queue.study_id, rater), default=None)
    found: dict[int, Caveat] = {}
    for item_id in item_ids:
        own = own_answers_while_blind(session, queue.scope, queue.study_id, rater, item_id)
        blind = [label for label in counted(own) if not label.imported]
        if blind_until(session, rater, item_id):
            found[item_id] = "fixed" if len(blind) == len(queue.scheme_ids) else "unblinded"
        elif last_look and any(label.saved_at <= last_look for label in blind):
            found[item_id] = "fixed"
    return found


def items_dealt_to(session: Session, queue: Queue, rater: str) -> list[int]:
    return list(
        session.scalars(select(Assignment.item_id).filter_by(queue_id=queue.id, rater=rater))
    )
