"""Stores the answers that a page sends."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from blindcal.db.base import insert_new
from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.labelling.assignments import settle
from blindcal.labelling.labels import own_answers, standing
from blindcal.labelling.models import Label, Queue, Seat
from blindcal.labelling.sides import Sides
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item

MAX_NOTE_LENGTH = 2000

RowId = Annotated[int, Field(ge=0, lt=2**31)]
# PostgreSQL cannot store a NUL.
Note = Annotated[
    str, Field(max_length=MAX_NOTE_LENGTH), AfterValidator(lambda note: note.replace("\x00", ""))
]

_QUEUED_CONTENT = select(Item.content).where(
    Item.id == bindparam("item"),
    Item.study_id == bindparam("study"),
    exists().where(Seat.item_id == Item.id),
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
    session: Session, queue: Queue, schemes: Mapping[int, Scheme], rater: str, answer: SentAnswer
) -> None:
    """Safe to repeat, and in any order. Raises InputError before it has written anything."""
    stored = session.connection().scalar(
        _QUEUED_CONTENT, {"item": answer.item, "study": queue.study_id}
    )
    if stored is None:
        raise InputError("The item is no longer among those to label.")
    values = _checked_values(answer, schemes, Content.from_json(stored))
    sides = Sides(rater, answer.item)
    values = {key: sides.translate(schemes[key], value) for key, value in values.items()}
    shared = answer.model_dump(include={"answered_at", "skipped", "note", "seconds"})
    rows = (
        {"item_id": answer.item, "scheme_id": scheme_id, "rater": rater, "value": value, **shared}
        for scheme_id, value in values.items()
    )
    insert_new(session, Label, rows)
    newest = own_answers(session, queue.scope, rater, answer.item)
    settle(session, queue, answer.item, rater, standing(newest, len(schemes)))


def _checked_values(
    answer: SentAnswer, schemes: Mapping[int, Scheme], content: Content
) -> dict[int, Any]:
    if answer.skipped:
        return dict.fromkeys(schemes)
    if not answer.values:
        raise InputError("It holds no label.")
    if not answer.values.keys() <= schemes.keys():
        raise InputError("The question has changed since the page was loaded.")
    try:
        return {
            scheme_id: None if given is None else schemes[scheme_id].parse_answer(given, content)
            for scheme_id, given in answer.values.items()
        }
    except ValueError as error:
        raise InputError(f"{error}.") from None
