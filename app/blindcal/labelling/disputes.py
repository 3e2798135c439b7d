"""The items on which people disagree or whose label is doubted, and their adjudicated labels."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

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
from blindcal.labelling.models import Adjudication, Assignment, AssignmentState, Doubt, Queue, Scope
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
    is_doubted: bool = False
    """An admin has sent it. Only a decision made since then is its adjudicated label."""
    unblinded_label: Any = None
    """Of a doubted item: the decision of someone who had seen a verdict on it."""
    is_open_to_unblinded: bool = False
    """Set by a worklist, for someone who has seen a verdict and may still decide."""


class Doubted(NamedTuple):
    """The adjudications that stand on a doubted label."""

    earlier: Adjudication | None
    """From before it was sent."""
    decision: Adjudication | None
    unblinded: Adjudication | None


def disputes(session: Session, queue: Queue, schemes: Mapping[int, Scheme]) -> list[Dispute]:
    """On items that have all their labels, or are doubted. Ties come first, then a random order."""
    finished, doubted = finished_items(session, queue), doubted_labels(session, queue.scope)
    queued = select(Assignment.item_id).filter_by(queue_id=queue.id)
    in_queue = set(session.scalars(queued)) if doubted else set()
    given = defaultdict(list)
    for label in counted(answers_while_blind(session, queue.scope, queue.study_id)):
        key = label.item_id, label.scheme_id
        if label.item_id in finished or (key in doubted and label.item_id in in_queue):
            given[key].append(label)
    newest = newest_adjudications(session, queue.scope)
    decided = {key: each.adjudication.value for key, each in newest.items() if each.stands}
    again = {key: each.decision and each.decision.value for key, each in doubted.items()}
    unblinded = {key: each.unblinded.value for key, each in doubted.items() if each.unblinded}
    found = [
        Dispute(
            *key,
            labels,
            is_tie=schemes[key[1]].majority(values) is None,
            adjudicated_label=again.get(key, decided.get(key)),
            is_under_review=key in newest and key not in decided,
            is_doubted=key in doubted,
            unblinded_label=unblinded.get(key),
        )
        for key, labels in given.items()
        for values in [[label.value for label in labels]]
        if differ(values) or key in newest or key in doubted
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


def doubted_labels(session: Session, scope: Scope) -> dict[tuple[int, int], Doubted]:
    """By item and question. One that was decided just as it was withdrawn is still among them."""
    counts_for = scope.counts_for
    sent = select(Doubt.item_id, Doubt.scheme_id).where(Doubt.scheme_id.in_(counts_for))
    decided = select(Adjudication.item_id, Adjudication.scheme_id).where(
        Adjudication.scheme_id.in_(counts_for), Adjudication.is_of_doubt
    )
    keys = {(item, counts_for[scheme]) for item, scheme in session.execute(sent.union(decided))}
    if not keys:
        return {}

    def standing(among: Callable[[Adjudication], bool]) -> dict[tuple[int, int], Adjudication]:
        newest = newest_adjudications(session, scope, among)
        return {key: each.adjudication for key, each in newest.items() if each.stands}

    earlier = standing(lambda each: not each.is_of_doubt)
    blind = standing(lambda each: each.is_of_doubt and each.is_blind)
    unblinded = standing(lambda each: not each.is_blind)
    return {key: Doubted(earlier.get(key), blind.get(key), unblinded.get(key)) for key in keys}
