"""The items on which people disagree, and their adjudicated labels."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.digest import digest
from blindcal.labelling.labels import (
    CurrentLabel,
    answers_while_blind,
    counted,
    differ,
    newest_adjudications,
)
from blindcal.labelling.models import Adjudication, Assignment, AssignmentState, Queue, Scope
from blindcal.schemes.base import Scheme


@dataclass(frozen=True)
class Dispute:
    item_id: int
    scheme_id: int
    labels: list[CurrentLabel]
    is_tie: bool
    adjudicated_label: Any
    """None until it is adjudicated, and while it is under review."""
    is_under_review: bool
    """Its labels have changed since it was adjudicated. They may agree now."""


def disputes(session: Session, queue: Queue, schemes: Mapping[int, Scheme]) -> list[Dispute]:
    """On items that have all their labels. Ties come first, then a random order."""
    finished = finished_items(session, queue)
    given = defaultdict(list)
    for label in counted(answers_while_blind(session, queue.scope, queue.study_id)):
        if label.item_id in finished:
            given[label.item_id, label.scheme_id].append(label)
    newest = newest_adjudications(session, queue.scope)
    decided = {key: each.adjudication.value for key, each in newest.items() if each.stands}
    found = [
        Dispute(
            *key,
            labels,
            is_tie=schemes[key[1]].majority(values) is None,
            adjudicated_label=decided.get(key),
            is_under_review=key in newest and key not in decided,
        )
        for key, labels in given.items()
        for values in [[label.value for label in labels]]
        if differ(values) or key in newest
    ]
    return sorted(found, key=lambda each: (not each.is_tie, digest(each.item_id), each.scheme_id))


def finished_items(session: Session, queue: Queue, by: str | None = None) -> set[int]:
    """Those that have all their labels; with `by`, only where one of them is that person's."""
    assignments = select(Assignment.item_id).filter_by(queue_id=queue.id)
    wanting = assignments.where(Assignment.wants_a_label())
    labelled = assignments.filter_by(rater=by, state=AssignmentState.DONE) if by else assignments
    return set(session.scalars(labelled.except_(wanting)))


def adjudicated_labels(session: Session, scope: Scope) -> dict[tuple[int, int], Adjudication]:
    """Those that decide a human label, by item and question."""
    newest = newest_adjudications(session, scope)
    return {key: each.adjudication for key, each in newest.items() if each.stands}
