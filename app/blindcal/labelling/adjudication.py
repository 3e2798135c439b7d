"""The adjudicator's page. It is behind the wall too, and names no one."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from flask import Blueprint, Flask, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.membership import may_adjudicate
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError, reason_of
from blindcal.exposure import sights
from blindcal.exposure.models import Sight
from blindcal.exposure.record import record_exposure, verdicts_seen_by
from blindcal.items.content import Content
from blindcal.labelling.cards import render_card, schemes_of
from blindcal.labelling.disputes import Dispute, disputes, finished_items
from blindcal.labelling.models import Adjudication, Queue
from blindcal.labelling.queue import in_use, queues_of
from blindcal.labelling.sides import Sides
from blindcal.labelling.views import requested
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item, Study

blueprint = Blueprint(
    "adjudication", __name__, url_prefix="/annotate/<int(max=2147483647):study_id>/adjudicate"
)
adjudicators = allow(Role.ADMIN, Role.ANNOTATOR)

DISPUTE = "/<int:item_id>/<int:scheme_id>"

OpenRows = Callable[[Session, int, Iterable[Dispute]], list[Dispute]]


def init_app(app: Flask, open_rows: OpenRows) -> None:
    """Labelling cannot import the holdout, so it is handed the filter for a study's disputes."""
    app.extensions[blueprint.name] = open_rows


@dataclass(frozen=True)
class Worklist:
    """The disputes of a queue, as one person may see them."""

    session: Session
    queue: Queue
    person: str
    may_tune: bool
    """Whoever may tune a judge is shown no held-out item."""

    @cached_property
    def schemes(self) -> Mapping[int, Scheme]:
        return schemes_of(self.session, self.queue)

    @cached_property
    def disputes(self) -> list[Dispute]:
        found = disputes(self.session, self.queue, self.schemes)
        if not self.may_tune:
            return found
        open_rows: OpenRows = current_app.extensions[blueprint.name]
        return open_rows(self.session, self.queue.study_id, found)

    @cached_property
    def theirs(self) -> list[Dispute]:
        """Nobody adjudicates an item whose verdict they have seen, so all of it is blind."""
        seen = verdicts_seen_by(self.session, self.queue.study_id, self.person)
        return [each for each in self.disputes if self.queue.is_open and each.item_id not in seen]

    def find(self, item_id: int, scheme_id: int) -> Dispute:
        for each in self.theirs:
            if (each.item_id, each.scheme_id) == (item_id, scheme_id):
                return each
        raise InputError(
            message(
                "dispute_not_yours",
                "This item is no longer yours to adjudicate. Go back to the list.",
            )
        )

    def address_after(self, dispute: Dispute | None) -> str:
        later = self.theirs[self.theirs.index(dispute) + 1 :] if dispute else self.theirs
        waiting = next((each for each in later if each.adjudicated_label is None), None)
        return self.address(waiting)

    def address(self, dispute: Dispute | None = None) -> str:
        """Of a dispute, or of the list. It names the queue if this request did."""
        return url_for(
            ".show" if dispute else ".overview",
            study_id=self.queue.study_id,
            item_id=dispute and dispute.item_id,
            scheme_id=dispute and dispute.scheme_id,
            queue=request.args.get("queue"),
        )

    def content(self, dispute: Dispute) -> Content:
        return Content.from_json(self.session.get_one(Item, dispute.item_id).content)


@blueprint.get("")
@adjudicators
def overview(study_id: int) -> str:
    with current_database().read() as session:
        worklist = _worklist(session, study_id)
        study = session.get_one(Study, study_id)
        page = render_template("labelling/disputes.html", worklist=worklist, study=study)
        # By changing a label and watching the count, they could learn what someone else said.
        own = finished_items(session, worklist.queue, by=worklist.person)
    if own:
        _record(worklist, sights.DISPUTE_COUNT, own)
    return page


@blueprint.get(DISPUTE)
@adjudicators
def show(study_id: int, item_id: int, scheme_id: int) -> str:
    with current_database().read() as session:
        worklist = _worklist(session, study_id)
        dispute = worklist.find(item_id, scheme_id)
        page = _dispute_page(worklist, dispute)
    _record(worklist, sights.OTHERS_LABELS, [item_id])
    return page


@blueprint.post(DISPUTE)
@adjudicators
def decide(study_id: int, item_id: int, scheme_id: int) -> ResponseReturnValue:
    with current_database().read() as session:
        worklist = _worklist(session, study_id)
        dispute, scheme = worklist.find(item_id, scheme_id), worklist.schemes[scheme_id]
        try:
            given = scheme.parse_answer(
                json.loads(request.form["value"]), worklist.content(dispute)
            )
        except ValueError as error:
            raise InputError(
                message(
                    "adjudication_refused",
                    "The adjudicated label was not saved: {reason}.",
                    reason=reason_of(error),
                )
            ) from None
    value = Sides(worklist.person, item_id).translate(scheme, given)
    with current_database().write() as session:
        ids = {"item_id": item_id, "scheme_id": scheme_id}
        session.add(Adjudication(**ids, adjudicator=worklist.person, value=value))
    return redirect(worklist.address_after(dispute))


def _worklist(session: Session, study_id: int) -> Worklist:
    user = signed_in_user()
    if not may_adjudicate(session, user, study_id):
        abort(404)
    queue = in_use(requested(queues_of(session, study_id)))[0]
    return Worklist(session, queue, user.name, may_tune=user.role == Role.ADMIN)


def _record(worklist: Worklist, what: Message, item_ids: Iterable[int]) -> None:
    with current_database().write() as session:
        record_exposure(
            session,
            study_id=worklist.queue.study_id,
            run_id=worklist.queue.run_id,
            person=worklist.person,
            what=what,
            item_ids=item_ids,
            sight=Sight.LABELS,
        )


def _dispute_page(worklist: Worklist, dispute: Dispute) -> str:
    scheme, sides = worklist.schemes[dispute.scheme_id], Sides(worklist.person, dispute.item_id)
    content = sides.arrange(worklist.content(dispute))
    said = [
        (scheme.describe_as_shown(sides.translate(scheme, label.value), content), label.note)
        for label in dispute.labels
    ]
    return render_template(
        "labelling/dispute.html",
        worklist=worklist,
        dispute=dispute,
        schemes={dispute.scheme_id: scheme},
        card=render_card(content, {dispute.scheme_id: scheme}),
        said=sorted(said),  # their order would say who was first
        decided=sides.translate(scheme, dispute.adjudicated_label),
    )
