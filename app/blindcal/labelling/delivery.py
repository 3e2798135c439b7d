"""What a browser sends when it empties its store of unsent answers."""

from typing import Any, Generic, NoReturn, TypedDict, TypeVar

from flask import abort, make_response, request
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from blindcal.accounts.access import signed_in_user
from blindcal.config.problems import message_of
from blindcal.db.prepared import Prepared
from blindcal.labelling.saving import SentAnswer
from blindcal.messages import Message, message
from blindcal.studies.models import StudyRow, Visibility

MAX_ANSWERS_AT_ONCE = 50
_MADE_AT = Prepared(
    select(StudyRow.created_at).filter_by(id=bindparam("study"), visibility=Visibility.VISIBLE)
)

Answer = TypeVar("Answer", bound=SentAnswer)


class Delivery(BaseModel, Generic[Answer]):
    answers: list[Answer] = Field(default_factory=list, max_length=MAX_ANSWERS_AT_ONCE)
    rater: str | None = None
    study: str | None = None
    """When the study was made, since SQLite gives a deleted study's id to the next."""


class Refusal(TypedDict):
    item: int
    reason: Message


Sent = TypeVar("Sent", bound=Delivery[Any])


def received(model: type[Sent]) -> Sent:
    try:
        sent = model.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "Body"
        _refuse(
            422, message("answers_malformed", "{field}: {why}.", field=field, why=message_of(first))
        )
    if sent.rater not in (None, signed_in_user().name):
        _refuse(
            401, message("other_person_signed_in", "Someone else is now signed in on this browser.")
        )
    return sent


def require_same_study(session: Session, study_id: int, sent: Delivery[Any]) -> None:
    if not sent.study:
        return
    made_at = _MADE_AT.scalar(session, study=study_id)
    if not made_at or sent.study != made_at.isoformat():
        abort(404)


def _refuse(status: int, reason: Message) -> NoReturn:
    abort(make_response({"error": reason}, status))
