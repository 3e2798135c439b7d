"""The items on which people disagree, and the rulings on them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.digest import digest
from app.exposure.record import first_sightings
from app.labelling.labels import CurrentLabel, Timing, answers_while_blind
from app.labelling.models import Adjudication, Queue, Scope, Seat, SeatState
from app.schemes.base import Scheme


@dataclass(frozen=True)
class Dispute:
    item_id: int
    scheme_id: int
    labels: list[CurrentLabel]
    is_tie: bool
    ruling: Any
    """None until it is adjudicated."""


def disputes(session: Session, queue: Queue, schemes: Mapping[int, Scheme]) -> list[Dispute]:
    """On items that have all their labels. Ties come first, then a random order."""
    seats = select(Seat.item_id).filter_by(study_id=queue.study_id)
    wanting = seats.where(Seat.state.in_([SeatState.FREE, SeatState.HELD]))
    finished = set(session.scalars(seats.except_(wanting)))
    given = defaultdict(list)
    blind_until = first_sightings(session, queue.study_id)
    for label, timing in answers_while_blind(session, queue.scope, blind_until):
        if label.item_id in finished and label.value is not None and timing != Timing.UNBLINDED:
            given[label.item_id, label.scheme_id].append(label)
    ruled = rulings(session, queue.scope)
    found = [
        Dispute(*key, labels, schemes[key[1]].majority(values) is None, ruled.get(key))
        for key, labels in given.items()
        for values in [[label.value for label in labels]]
        if any(value != values[0] for value in values)
    ]
    return sorted(found, key=lambda each: (not each.is_tie, digest(each.item_id), each.scheme_id))


def rulings(session: Session, scope: Scope) -> dict[tuple[int, int], Any]:
    """By item and question."""
    counts_for = scope.counts_for
    rows = select(Adjudication.item_id, Adjudication.scheme_id, Adjudication.value)
    found = session.execute(
        rows.where(Adjudication.scheme_id.in_(counts_for)).order_by(Adjudication.id)
    )
    return {(item_id, counts_for[scheme_id]): value for item_id, scheme_id, value in found}
