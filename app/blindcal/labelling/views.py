"""The labelling pages, and the JSON that they exchange."""

from collections.abc import Mapping
from typing import NotRequired, TypedDict

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from pydantic import Field
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.membership import may_adjudicate, may_enter, open_to
from blindcal.accounts.models import Role
from blindcal.db.base import now
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.exposure.record import count_exposures
from blindcal.labelling.assignments import (
    assignment_before,
    deal,
    give_way,
    has_work,
    skipped_and_still_wanted,
    tally,
)
from blindcal.labelling.blindness import Caveat, caveats, items_dealt_to
from blindcal.labelling.cards import ItemCard, StoredCards, cards, schemes_of
from blindcal.labelling.delivery import Delivery, Refusal, received, require_same_study
from blindcal.labelling.guidelines import markdown
from blindcal.labelling.models import Doubt, Queue
from blindcal.labelling.practice.rounds import PracticeRound
from blindcal.labelling.queue import (
    copies_of_queues,
    is_labelling_open,
    next_queue,
    queued_items,
    queues_of,
)
from blindcal.labelling.saving import MAX_NOTE_LENGTH, RowId, SentAnswer, save
from blindcal.labelling.worklist import Worklist
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Item, StoredImage, Study

STUDY = "/<int(max=2147483647):study_id>"

blueprint = Blueprint("labelling", __name__, url_prefix="/annotate")
labellers = allow(Role.ADMIN, Role.ANNOTATOR)

blueprint.add_app_template_filter(markdown)


class Exchange(Delivery[SentAnswer]):
    """Answers to save, and what the page already knows."""

    loaded: set[RowId] = Field(default_factory=set)
    exposures: int | None = None


class PageState(TypedDict):
    now: int
    open: bool
    schemes: list[int]
    refused: list[Refusal]
    held: list[int]
    cards: list[ItemCard]
    done: int
    left: int
    unfilled: int
    skipped: int
    more: bool
    """Whether another queue of the study has work for this person, once this one has none."""
    exposures: int
    caveats: NotRequired[dict[int, Caveat]]
    """Of all their items, if they have been shown something since the page last heard."""
    adjudicate: NotRequired[str]
    """The address of disputes that may be waiting, once they have nothing to label."""


@blueprint.get("")
@labellers
def queues() -> ResponseReturnValue:
    user = signed_in_user()
    with current_database().read() as session:
        mine = select(Study).join(Queue).where(Queue.is_open, open_to(user, Study.id)).distinct()
        found = [
            (study, next_queue(session, queues_of(session, study.id), user.name))
            for study in session.scalars(mine.order_by(Study.name, Study.id)).all()
        ]
        with_doubts = select(Item.study_id).where(Item.id.in_(select(Doubt.item_id)))
        doubting = select(Study).where(Study.id.in_(with_doubts), open_to(user, Study.id))
        doubted = [
            (study, queue)
            for study in session.scalars(doubting.order_by(Study.name, Study.id)).all()
            if (queue := _queue_with_doubts(session, study.id))
        ]
        listed = {study.id for study, _ in found + doubted}
        waiting = [] if user.role == Role.ADMIN else _other_studies(session, listed)
    # A list that is updating itself must not be dealt items that nobody sees.
    if len(found) == len(listed) == 1 and "X-Refresh" not in request.headers:
        return redirect(url_for(".page", study_id=found[0][0].id))
    return render_template("labelling/queues.html", queues=found, doubted=doubted, waiting=waiting)


@blueprint.get(STUDY)
@labellers
def page(study_id: int) -> ResponseReturnValue:
    user = signed_in_user()
    with current_database().write() as session:
        study = _study(session, study_id)
        if not is_labelling_open(session, study_id):
            newest = next(iter(queues_of(session, study_id)), None)
            doubted = _queue_with_doubts(session, study_id)
            return render_template(
                "labelling/not_open.html", study=study, queue=newest, doubted=doubted
            )
        queue = _enter(session, study_id, lock=True)
        schemes = schemes_of(session, queue)
        practice = PracticeRound(session, study_id, schemes)
        if practice.comes_first_for(user):
            return redirect(url_for("practice.resume", study_id=study_id))
        state, dealt = _exchange(session, queue, Exchange())
        adjudicates = may_adjudicate(session, user, study_id)
    state["cards"] = dealt.rendered()
    return render_template(
        "labelling/page.html",
        first_card=state["cards"][0].pop("html") if state["cards"] else "",
        study=study,
        queue=queue,
        schemes=schemes,
        state=_with_news(state, queue, Exchange()),
        adjudicates=adjudicates,
        has_practice=bool(practice.items),
        max_note_length=MAX_NOTE_LENGTH,
    )


@blueprint.get(f"{STUDY}/open")
@labellers
def is_open(study_id: int) -> ResponseReturnValue:
    """For a page that waits for labelling to open. It deals no item."""
    with current_database().read() as session:
        return {"open": is_labelling_open(session, _study(session, study_id).id)}


@blueprint.post(f"{STUDY}/answers")
@labellers
def answers(study_id: int) -> ResponseReturnValue:
    """Replies only after the commit, so that an acknowledged answer is a stored one."""
    sent = received(Exchange)
    with current_database().write() as session:
        queue = _enter(session, study_id, lock=True)
        require_same_study(session, study_id, sent)
        state, dealt = _exchange(session, queue, sent)
    state["cards"] = dealt.rendered()
    return _with_news(state, queue, sent)


@blueprint.post(f"{STUDY}/unsent")
@labellers
def unsent(study_id: int) -> ResponseReturnValue:
    """Takes what an earlier page left in the browser, and deals no item in return."""
    sent = received(Delivery[SentAnswer])
    with current_database().write() as session:
        queue = _enter(session, study_id, lock=True)
        require_same_study(session, study_id, sent)
        schemes, rater = schemes_of(session, queue), signed_in_user().name
        return {"refused": _save_all(session, queue, schemes, rater, sent.answers)}


@blueprint.get(f"{STUDY}/earlier")
@labellers
def earlier(study_id: int) -> ResponseReturnValue:
    rater = signed_in_user().name
    before = request.args.get("before", type=int)
    if before is not None and not 0 <= before < 2**31:
        abort(400)
    with current_database().read() as session:
        queue = _enter(session, study_id)
        assignments = assignment_before(session, queue, rater, before) if queue.is_open else []
        found = cards(session, queue, schemes_of(session, queue), rater, assignments)
    return {"cards": found.rendered()}


@blueprint.get(f"{STUDY}/skipped")
@labellers
def skipped(study_id: int) -> ResponseReturnValue:
    rater = signed_in_user().name
    with current_database().read() as session:
        queue = _enter(session, study_id)
        assignments = skipped_and_still_wanted(session, queue, rater) if queue.is_open else []
        found = cards(session, queue, schemes_of(session, queue), rater, assignments)
    return {"cards": found.rendered()}


@blueprint.get(f"{STUDY}/images/<string(length=64):hash>")
@allow(*Role)
def image(study_id: int, hash: str) -> ResponseReturnValue:
    """A browser keeps its copy, but asks each time whether this person may still see it."""
    with current_database().read() as session:
        if not (_study(session, study_id) and hash.isalnum()):
            abort(404)
        stored = session.get(StoredImage, (hash, study_id)) or abort(404)
        is_cached = request.if_none_match.contains_weak(hash)
        response = Response(
            None if is_cached else stored.data,
            304 if is_cached else 200,
            mimetype=stored.media_type,
        )
    response.set_etag(hash)
    response.headers["Cache-Control"] = "private, no-cache"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


@blueprint.get("/token")
@labellers
def token() -> ResponseReturnValue:
    """Lets an open page carry on once its owner has signed in again."""
    return {"token": generate_csrf()}


def requested(queues: list[Queue]) -> list[Queue]:
    """Only the one that `?queue=` names, if the address has that."""
    named = request.args.get("queue", type=int)
    return [queue for queue in queues if named in (None, queue.id)] or abort(404)


def _other_studies(session: Session, listed: set[int]) -> list[tuple[Study, bool]]:
    """This person's, each with whether it has ever had a sample."""
    has_queue = exists().where(Queue.study_id == Study.id)
    own = select(Study, has_queue).where(open_to(signed_in_user(), Study.id))
    rows = session.execute(own.where(Study.id.not_in(listed)).order_by(Study.name, Study.id))
    return [(study, was_open) for study, was_open in rows]


def _study(session: Session, study_id: int) -> Study:
    if not may_enter(session, signed_in_user(), study_id):
        abort(404)
    return session.get(Study, study_id) or abort(404)


def _enter(session: Session, study_id: int, *, lock: bool = False) -> Queue:
    """The queue that the address names, or else the one that this person should label next."""
    user = signed_in_user()
    if not may_enter(session, user, study_id):
        abort(404)
    return next_queue(session, requested(copies_of_queues(session, study_id, lock=lock)), user.name)


def _exchange(session: Session, queue: Queue, sent: Exchange) -> tuple[PageState, StoredCards]:
    rater = signed_in_user().name
    schemes = schemes_of(session, queue)
    refused = _save_all(session, queue, schemes, rater, sent.answers)
    mine = tally(session, queue, rater)
    hand = deal(session, queue, rater, mine.last_turn) if queue.is_open else []
    if exposures := count_exposures(session, queue.study_id, rater):
        give_way(session, queue, hand)
    unloaded = [assignment for assignment in hand if assignment.item_id not in sent.loaded]
    state: PageState = {
        "now": int(now().timestamp() * 1000),
        "open": queue.is_open,
        "schemes": queue.scheme_ids,
        "refused": refused,
        "held": [assignment.item_id for assignment in hand],
        "cards": [],
        "done": mine.done,
        "left": min(queue.unfilled, queue.size - mine.done - mine.skipped),
        "unfilled": queue.unfilled,
        "skipped": 0 if hand else len(skipped_and_still_wanted(session, queue, rater)),
        "more": not hand and _has_work_elsewhere(session, queue, rater),
        "exposures": exposures,
    }
    return state, cards(session, queue, schemes, rater, unloaded, may_have_seen=bool(exposures))


def _save_all(
    session: Session,
    queue: Queue,
    schemes: Mapping[int, Scheme],
    rater: str,
    sent: list[SentAnswer],
) -> list[Refusal]:
    refused: list[Refusal] = []
    for answer in sent:
        try:
            save(session, queue, schemes, rater, answer)
        except InputError as error:
            refused.append({"item": answer.item, "reason": error.message})
    return refused


def _with_news(state: PageState, queue: Queue, sent: Exchange) -> PageState:
    """Adds what takes time in proportion to the sample, so call it outside the write lock."""
    if sent.exposures not in (None, state["exposures"]):
        rater = signed_in_user().name
        with current_database().read() as session:
            state["caveats"] = caveats(session, queue, rater, items_dealt_to(session, queue, rater))
    if not state["held"]:
        with current_database().read() as session:
            if waiting := _queue_to_adjudicate(session, queue.study_id):
                state["adjudicate"] = url_for(
                    "adjudication.overview", study_id=queue.study_id, queue=waiting.id
                )
    return state


def _queue_to_adjudicate(session: Session, study_id: int) -> Queue | None:
    user = signed_in_user()
    if not may_adjudicate(session, user, study_id):
        return None
    opened = (queue for queue in queues_of(session, study_id) if queue.is_open)
    found = next((queue for queue in opened if Worklist(session, queue, user).may_have_work), None)
    return found or _queue_with_doubts(session, study_id)


def _queue_with_doubts(session: Session, study_id: int) -> Queue | None:
    """Open or closed, with a doubted label that this person can decide."""
    user = signed_in_user()
    sent = select(Doubt.item_id).where(Doubt.item_id.in_(queued_items(study_id)))
    if not (may_adjudicate(session, user, study_id) and session.scalar(sent.limit(1))):
        return None
    queues = queues_of(session, study_id)
    return next((each for each in queues if Worklist(session, each, user).has_doubts_waiting), None)


def _has_work_elsewhere(session: Session, queue: Queue, rater: str) -> bool:
    others = (each for each in queues_of(session, queue.study_id) if each.id != queue.id)
    return any(each.is_open and has_work(session, each, rater) for each in others)
