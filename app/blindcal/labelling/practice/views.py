"""The annotator's practice pages. The admin's answer is sent only after the annotator's."""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError
from sqlalchemy.orm import Session

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.membership import may_enter
from blindcal.db.current import current_database
from blindcal.labelling.cards import queue_card, schemes_of
from blindcal.labelling.models import Queue
from blindcal.labelling.practice.models import PracticeItem
from blindcal.labelling.practice.rounds import PracticeResult, PracticeRound
from blindcal.labelling.queue import next_queue, queues_of
from blindcal.labelling.views import STUDY, labellers
from blindcal.messages import message
from blindcal.studies.models import Study

ITEM = "/<int:practice_id>"
CHANGED = message(
    "practice_changed", "The practice round has changed since this page was loaded. Reload it."
)

blueprint = Blueprint("practice", __name__, url_prefix=f"/annotate{STUDY}/practice")


class SentPractice(BaseModel):
    rater: str
    values: dict[int, Any]


@blueprint.get("")
@labellers
def resume(study_id: int) -> ResponseReturnValue:
    """Leads to the first item that is left, and after the last shows how it went."""
    rater = signed_in_user().name
    with current_database().read() as session:
        study, _, practice = _enter(session, study_id)
        if not practice.items:
            return redirect(url_for("labelling.page", study_id=study_id))
        if following := practice.next_for(rater):
            return redirect(url_for(".item", study_id=study_id, practice_id=following.id))
        answered = practice.answered_by(rater)
    context = {"items": practice.items, "answered": answered, "result": PracticeResult.of(answered)}
    return render_template("practice/done.html", study=study, **context)


@blueprint.get(ITEM)
@labellers
def item(study_id: int, practice_id: int) -> ResponseReturnValue:
    with current_database().read() as session:
        study, queue, practice = _enter(session, study_id)
        if (shown := _find(practice, practice_id)) is None:
            return redirect(url_for(".resume", study_id=study_id))
        answered = practice.answered_by(signed_in_user().name)
    compared = answered.get(shown.id, [])
    return render_template(
        "practice/item.html",
        study=study,
        schemes=practice.schemes,
        card=queue_card(queue, shown.content, practice.schemes),
        content=shown.content,
        ids=[each.id for each in practice.items],
        place_in_round=practice.items.index(shown),
        done=len(answered),
        compared=compared,
        explanation=shown.explanation if compared else "",
        state={"values": {each.scheme_id: each.given for each in compared}},
    )


@blueprint.post(ITEM)
@labellers
def answer(study_id: int, practice_id: int) -> ResponseReturnValue:
    rater = signed_in_user().name
    try:
        sent = SentPractice.model_validate_json(request.get_data())
    except ValidationError:
        abort(400)
    if sent.rater != rater:
        abort(401)
    with current_database().write() as session:
        *_, practice = _enter(session, study_id)
        answered = _find(practice, practice_id)
        if answered is None or sent.values.keys() != practice.schemes.keys():
            abort(409, CHANGED)
        practice.save(answered, rater, sent.values)
    return {}


def _enter(session: Session, study_id: int) -> tuple[Study, Queue, PracticeRound]:
    user, study = signed_in_user(), session.get(Study, study_id)
    if study is None or not may_enter(session, user, study_id):
        abort(404)
    if not (queues := queues_of(session, study_id)):
        abort(redirect(url_for("labelling.page", study_id=study_id)))
    queue = next_queue(session, queues, user.name)
    return study, queue, PracticeRound(session, study_id, schemes_of(session, queue))


def _find(practice: PracticeRound, practice_id: int) -> PracticeItem | None:
    return next((each for each in practice.items if each.id == practice_id), None)
