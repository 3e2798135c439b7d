"""Stores the answers that a page sends."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from blindcal.db.base import insert_one_new, now
from blindcal.db.prepared import Prepared
from blindcal.errors import InputError, reason_of
from blindcal.items.content import Content
from blindcal.labelling.assignments import mirror, settle
from blindcal.labelling.cards import schemes_of
from blindcal.labelling.labels import own_answers_while_blind, visit_of
from blindcal.labelling.models import Assignment, Label, Queue
from blindcal.labelling.sides import Sides
from blindcal.messages import message
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item

MAX_NOTE_LENGTH = 2000

RowId = Annotated[int, Field(ge=0, lt=2**31)]
# PostgreSQL cannot store a NUL.
Note = Annotated[
    str, Field(max_length=MAX_NOTE_LENGTH), AfterValidator(lambda note: note.replace("\x00", ""))
]

_QUEUED = Prepared(
    select(Queue.id, Item.content)
    .join(Item, Item.study_id == Queue.study_id)
    .where(Queue.study_id == bindparam("study"), Item.id == bindparam("item"))
    .where(exists().where(Assignment.item_id == Item.id, Assignment.queue_id == Queue.id))
    .order_by(Queue.id.desc())
)


class SentAnswer(BaseModel):
    """One act on one item. `values` is by scheme id, and a null among them undoes that label."""

    item: RowId
    answered_at: int = Field(gt=0, lt=2**53)
    values: dict[RowId, Any] = Field(default_factory=dict)
    skipped: bool = False
    note: Note = ""
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)


def save(
    session: Session, served: Queue, schemes: Mapping[int, Scheme], rater: str, answer: SentAnswer
) -> None:
    """Safe to repeat, and in any order. Raises InputError before it has written anything.

    A label belongs to its item, so it counts in every queue of the study that asks for it.
    """
    found = _QUEUED.rows(session, item=answer.item, study=served.study_id)
    queues = [served if row.id == served.id else session.get_one(Queue, row.id) for row in found]
    if (answered := _queue_answered(answer, served, queues)) is not served:
        schemes = schemes_of(session, answered)
    values = _checked_values(answer, schemes, Content.from_json(found[0].content))
    sides = Sides(rater, answer.item)
    values = {key: sides.translate(schemes[key], value) for key, value in values.items()}
    shared = answer.model_dump(include={"answered_at", "skipped", "note", "seconds"})
    shared |= {"item_id": answer.item, "rater": rater, "created_at": now()}
    for scheme_id, value in values.items():
        insert_one_new(session, Label, scheme_id=scheme_id, value=value, **shared)
    for queue in queues:
        if values.keys() & queue.scope.counts_for:
            own = own_answers_while_blind(session, queue.scope, queue.study_id, rater, answer.item)
            count = settle if queue is served else mirror
            count(session, queue, answer.item, rater, visit_of(own, len(queue.scheme_ids)))


def _queue_answered(answer: SentAnswer, served: Queue, queues: Sequence[Queue]) -> Queue:
    """Not always the one that is served: a browser also sends what an earlier page left unsent."""
    if not queues:
        raise InputError(message("item_not_queued", "The item is no longer among those to label."))
    asking = [
        each for each in queues if answer.skipped or answer.values.keys() <= {*each.scheme_ids}
    ]
    if not asking:
        raise InputError(
            message("question_changed", "The question has changed since the page was loaded.")
        )
    return served if served in asking else asking[0]


def _checked_values(
    answer: SentAnswer, schemes: Mapping[int, Scheme], content: Content
) -> dict[int, Any]:
    if answer.skipped:
        return dict.fromkeys(schemes)
    if not answer.values:
        raise InputError(message("answer_is_empty", "It holds no label."))
    try:
        return {
            scheme_id: None if given is None else schemes[scheme_id].parse_answer(given, content)
            for scheme_id, given in answer.values.items()
        }
    except ValueError as error:
        raise InputError(message("answer_refused", "{reason}.", reason=reason_of(error))) from None
