"""The items on which people disagree, and their adjudicated labels."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.digest import digest
from blindcal.labelling.labels import CurrentLabel, Timing, answers_while_blind
from blindcal.labelling.models import Adjudication, Assignment, AssignmentState, Queue, Scope
from blindcal.schemes.base import Scheme


@dataclass(frozen=True)
class Dispute:
    item_id: int
    scheme_id: int
    labels: list[CurrentLabel]
    is_tie: bool
    adjudicated_label: Any
    """None until it is adjudicated."""


def disputes(session: Session, queue: Queue, schemes: Mapping[int, Scheme]) -> list[Dispute]:
    """On items that have all their labels. Ties come first, then a random order."""
    finished = finished_items(session, queue)
    given = defaultdict(list)
    for label, timing in answers_while_blind(session, queue.scope, queue.study_id):
        if label.item_id in finished and label.value is not None and timing != Timing.UNBLINDED:
            given[label.item_id, label.scheme_id].append(label)
    decided = {key: each.value for key, each in adjudicated_labels(session, queue.scope).items()}
    found = [
        Dispute(*key, labels, schemes[key[1]].majority(values) is None, decided.get(key))
        for key, labels in given.items()
        for values in [[label.value for label in labels]]
        if any(value != values[0] for value in values)
    ]
    return sorted(found, key=lambda each: (not each.is_tie, digest(each.item_id), each.scheme_id))


def finished_items(session: Session, queue: Queue, by: str | None = None) -> set[int]:
    """Those that have all their labels; with `by`, only where one of them is that person's."""
    assignments = select(Assignment.item_id).filter_by(queue_id=queue.id)
    wanting = assignments.where(Assignment.state.in_([AssignmentState.FREE, AssignmentState.HELD]))
    labelled = assignments.filter_by(rater=by, state=AssignmentState.DONE) if by else assignments
    return set(session.scalars(labelled.except_(wanting)))


def adjudicated_labels(session: Session, scope: Scope) -> dict[tuple[int, int], Adjudication]:
    """By item and question."""
    counts_for = scope.counts_for
    made = select(Adjudication).where(Adjudication.scheme_id.in_(counts_for))
    made = made.where(
        Adjudication.import_id.is_(None) | (Adjudication.import_id == scope.import_id)
    )
    oldest_first = session.scalars(
        made.order_by(Adjudication.import_id.nulls_last(), Adjudication.id)
    )
    return {(each.item_id, counts_for[each.scheme_id]): each for each in oldest_first}
