"""Sends a human label to adjudication, because a judge's answer has put it in doubt."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from blindcal.accounts.membership import may_adjudicate
from blindcal.accounts.models import User
from blindcal.db.base import insert_new
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.exposure.models import Sight
from blindcal.exposure.record import first_sightings, record_exposure, seen_among
from blindcal.labelling.disputes import Doubted, doubted_labels
from blindcal.labelling.labels import answers_while_blind, counted
from blindcal.labelling.models import Assignment, Doubt, Queue
from blindcal.labelling.queue import queues_of
from blindcal.messages import message
from blindcal.report.models import latest_report
from blindcal.runs.late_labels import doubts_decided_since_report
from blindcal.runs.models import Run
from blindcal.sampling import holdout
from blindcal.sampling.samples import sampled_ids
from blindcal.studies.models import DatasetItem

State = Literal["sent", "decided", "decided_unblinded"]

NEEDS_REPORT = message(
    "doubt_needs_report", "Build this run’s report before you send a label to adjudication."
)
# One sentence for all these cases, so that it does not say which items are held out.
NO_SUCH_LABEL = message(
    "doubt_without_label",
    "This run’s report has no human label for the item “{item}” and the question “{scheme}”. "
    "Only labelled items that are not held out can be sent to adjudication.",
)
ALREADY_DECIDED = message(
    "doubt_already_decided", "This item has been adjudicated, so it cannot be withdrawn."
)


@dataclass(frozen=True)
class Doubts:
    """The doubted labels of a run's sample."""

    states: dict[tuple[str, str], State]
    """By the question's name and the item's key."""
    queue_id: int | None
    adjudicators: list[str]
    """Those who are still blind on an item that is waiting."""
    since_report: int
    """How many were decided after the run's latest report was built."""

    @property
    def waiting(self) -> int:
        return sum(state != "decided" for state in self.states.values())


def send(session: Session, run: Run, scheme: str, item: str, actor: str) -> None:
    """Safe to repeat. The sender has a reason to doubt, so is no longer blind on the item."""
    item_id, scheme_id = _label_of(session, run, scheme, item)
    insert_new(session, Doubt, [{"item_id": item_id, "scheme_id": scheme_id}])
    this = select(Doubt.item_id).filter_by(item_id=item_id)
    if not seen_among(session, this, actor, [Sight.VERDICT]):
        record_exposure(
            session,
            study_id=run.study_id,
            run_id=run.id,
            person=actor,
            what=sights.DISAGREEMENTS,
            item_ids=[item_id],
        )


def withdraw(session: Session, run: Run, scheme: str, item: str) -> None:
    """Not once it is decided, or only the welcome decisions would stay."""
    item_id, scheme_id = key = _label_of(session, run, scheme, item)
    doubted = doubted_labels(session, run.scope).get(key)
    if doubted and _state(doubted) != "sent":
        raise InputError(ALREADY_DECIDED)
    wordings = [old for old, new in run.scope.counts_for.items() if new == scheme_id]
    session.execute(delete(Doubt).where(Doubt.item_id == item_id, Doubt.scheme_id.in_(wordings)))


def doubts_of(session: Session, run: Run) -> Doubts:
    found = doubted_labels(session, run.scope)
    if not found:
        return Doubts({}, None, [], 0)
    sampled = holdout.open_ids(session, run.study_id, sampled_ids(session, run.sample_id))
    states = {key: _state(each) for key, each in found.items() if key[0] in sampled}
    named = select(DatasetItem.item_id, DatasetItem.key).filter_by(dataset_id=run.dataset_id)
    named = named.where(DatasetItem.item_id.in_([item_id for item_id, _ in states]))
    keys, queue = dict(session.execute(named).all()), _queue_of(session, run)
    return Doubts(
        {(run.schemes[scheme].name, keys[item]): each for (item, scheme), each in states.items()},
        queue.id if queue else None,
        _still_blind(session, run, {key[0] for key, each in states.items() if each != "decided"}),
        doubts_decided_since_report(session, run),
    )


def _state(doubted: Doubted) -> State:
    return "decided" if doubted.decision else "decided_unblinded" if doubted.unblinded else "sent"


def _still_blind(session: Session, run: Run, item_ids: set[int]) -> list[str]:
    seen = first_sightings(session, select(Doubt.item_id), sights=[Sight.VERDICT])
    return [
        user.name
        for user in session.scalars(select(User).filter_by(is_active=True).order_by(User.name))
        if may_adjudicate(session, user, run.study_id)
        and any((user.name, item_id) not in seen for item_id in item_ids)
    ]


def _queue_of(session: Session, run: Run) -> Queue | None:
    """A run that has stopped its labelling no longer names its queue."""
    queues = (each for each in queues_of(session, run.study_id) if each.sample_id == run.sample_id)
    return next((each for each in queues if each.scope.is_like(run.scope)), None)


def _label_of(session: Session, run: Run, scheme: str, item: str) -> tuple[int, int]:
    """The ids of the item and the question."""
    queue = _queue_of(session, run)
    if queue is None or latest_report(session, run.id) is None:
        raise InputError(NEEDS_REPORT)
    queued = select(Assignment.item_id).filter_by(queue_id=queue.id)
    named = select(DatasetItem.item_id).filter_by(dataset_id=run.dataset_id, key=item)
    found = session.scalars(named.where(DatasetItem.item_id.in_(queued)))
    ids = holdout.open_ids(session, run.study_id, found)
    for label in counted(answers_while_blind(session, run.scope, run.study_id, ids)):
        if run.schemes[label.scheme_id].name == scheme:
            return label.item_id, label.scheme_id
    raise InputError(NO_SUCH_LABEL(item=item, scheme=scheme))
