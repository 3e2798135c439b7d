"""The adjudicator's page. It is behind the wall too, and names no one."""

import json
from collections.abc import Iterable
from functools import partial

from flask import Blueprint, Flask, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.membership import may_adjudicate
from blindcal.accounts.models import Role
from blindcal.db.base import now
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.exposure.models import Sight
from blindcal.exposure.record import record_exposure
from blindcal.labelling.cards import queue_card
from blindcal.labelling.delivery import Delivery, Refusal, received, require_same_study
from blindcal.labelling.disputes import Dispute, adjudicated_labels
from blindcal.labelling.models import Adjudication
from blindcal.labelling.queue import in_use, queues_of
from blindcal.labelling.saving import RowId, SentAnswer
from blindcal.labelling.sides import Sides
from blindcal.labelling.views import requested
from blindcal.labelling.worklist import HOLDOUT_FILTER, NOT_YOURS, OpenRows, Worklist, refusal
from blindcal.messages import Message, message
from blindcal.studies.models import Study

blueprint = Blueprint(
    "adjudication", __name__, url_prefix="/annotate/<int(max=2147483647):study_id>/adjudicate"
)
adjudicators = allow(Role.ADMIN, Role.ANNOTATOR)

DISPUTE = "/<int:item_id>/<int:scheme_id>"


class SentDecision(SentAnswer):
    queue: RowId
    scheme: RowId
    version: str
    """Of the labels that the page showed."""


def init_app(app: Flask, open_rows: OpenRows) -> None:
    """Labelling cannot import the holdout, so it is handed the filter for a study's disputes."""
    app.extensions[HOLDOUT_FILTER] = open_rows


@blueprint.get("")
@adjudicators
def overview(study_id: int) -> str:
    with current_database().read() as session:
        worklist = _worklist(session, study_id)
        page = _render("labelling/disputes.html", worklist, start=_address_after(worklist, None))
        # By changing a label and watching the count, they could learn what someone else said.
        own = worklist.own_items
    if own:
        _record(worklist, sights.DISPUTE_COUNT, own)
    return page


@blueprint.get(DISPUTE)
@adjudicators
def show(study_id: int, item_id: int, scheme_id: int) -> str:
    with current_database().read() as session:
        worklist = _worklist(session, study_id)
        dispute = worklist.find(item_id, scheme_id)
        if dispute not in worklist.theirs:
            raise InputError(NOT_YOURS)
        page = _dispute_page(worklist, dispute)
    _record(worklist, sights.OTHERS_LABELS, [item_id])
    return page


@blueprint.post(DISPUTE)
@adjudicators
def decide(study_id: int, item_id: int, scheme_id: int) -> ResponseReturnValue:
    try:
        given = json.loads(request.form["value"])
    except ValueError as error:
        raise refusal(error) from None
    with current_database().read() as session:
        worklist = _worklist(session, study_id)
        dispute = worklist.find(item_id, scheme_id)
        decision = worklist.decision(dispute, given)
    _store(decision)
    return redirect(_address_after(worklist, dispute))


@blueprint.post("/unsent")
@adjudicators
def unsent(study_id: int) -> ResponseReturnValue:
    """Takes what a browser has kept. Safe to repeat, and after labelling has closed."""
    sent = received(Delivery[SentDecision])
    with current_database().read() as session:
        _worklist(session, study_id)
        require_same_study(session, study_id, sent)
    refused: list[Refusal] = []
    for answer in sent.answers:
        try:
            with current_database().read() as session:
                decision = _decision_in(session, study_id, answer)
        except InputError as error:
            refused.append({"item": answer.item, "reason": error.message})
            continue
        if decision:
            _store(decision)
    return {"refused": refused}


def _decision_in(session: Session, study_id: int, answer: SentDecision) -> Adjudication | None:
    """None if it is already the adjudicated label."""
    queue = next((each for each in queues_of(session, study_id) if each.id == answer.queue), None)
    if queue is None:
        raise InputError(NOT_YOURS)
    worklist = Worklist(session, queue, signed_in_user())
    dispute = worklist.find(answer.item, answer.scheme)
    decision = worklist.decision(dispute, answer.values.get(answer.scheme))
    if decision.value == dispute.adjudicated_label:
        return None
    last = adjudicated_labels(session, queue.scope).get((answer.item, answer.scheme))
    is_overtaken = (
        last is not None
        and last.adjudicator != decision.adjudicator
        and last.created_at.timestamp() * 1000 > answer.answered_at
    )
    if is_overtaken or answer.version != worklist.version(dispute):
        raise InputError(
            message(
                "dispute_changed",
                "The item's labels changed after you opened it. Open it again from the list.",
            )
        )
    return decision


def _store(decision: Adjudication) -> None:
    with current_database().write() as session:
        session.add(decision)


def _worklist(session: Session, study_id: int) -> Worklist:
    user = signed_in_user()
    if not may_adjudicate(session, user, study_id):
        abort(404)
    return Worklist(session, in_use(requested(queues_of(session, study_id)))[0], user)


def _address_after(worklist: Worklist, dispute: Dispute | None) -> str:
    theirs = worklist.theirs
    later = theirs[theirs.index(dispute) + 1 :] if dispute and dispute in theirs else theirs
    return _address(worklist, next((e for e in later if e.adjudicated_label is None), None))


def _address(worklist: Worklist, dispute: Dispute | None = None) -> str:
    """Of a dispute, or of the list. It names the queue if this request did."""
    return url_for(
        ".show" if dispute else ".overview",
        study_id=worklist.queue.study_id,
        item_id=dispute and dispute.item_id,
        scheme_id=dispute and dispute.scheme_id,
        queue=request.args.get("queue"),
    )


def _record(worklist: Worklist, what: Message, item_ids: Iterable[int]) -> None:
    with current_database().write() as session:
        record_exposure(
            session,
            study_id=worklist.queue.study_id,
            run_id=worklist.queue.run_id,
            person=worklist.user.name,
            what=what,
            item_ids=item_ids,
            sight=Sight.LABELS,
        )


def _dispute_page(worklist: Worklist, dispute: Dispute) -> str:
    scheme, sides = worklist.schemes[dispute.scheme_id], Sides(worklist.user.name, dispute.item_id)
    schemes, content = {dispute.scheme_id: scheme}, sides.arrange(worklist.content(dispute))
    place = worklist.theirs.index(dispute)
    return _render(
        "labelling/dispute.html",
        worklist,
        dispute=dispute,
        schemes=schemes,
        card=queue_card(worklist.queue, content, schemes, worklist.said(dispute)),
        state={
            "now": int(now().timestamp() * 1000),
            "decided": sides.translate(scheme, dispute.adjudicated_label),
            "dispute": {
                "item": dispute.item_id,
                "scheme": dispute.scheme_id,
                "queue": worklist.queue.id,
                "version": worklist.version(dispute),
            },
        },
        previous=_address(worklist, worklist.theirs[place - 1]) if place else None,
        onward=_address_after(worklist, dispute),
    )


def _render(template: str, worklist: Worklist, **context: object) -> str:
    study = worklist.session.get_one(Study, worklist.queue.study_id)
    address = partial(_address, worklist)
    return render_template(template, worklist=worklist, study=study, address=address, **context)
