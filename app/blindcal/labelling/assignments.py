"""Hands out assignments and takes them back. Whatever writes here needs the queues locked.

This runs on every key press, so statements are built once, and rows are not made into objects.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import Row, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.orm import Session, aliased
from sqlalchemy.orm.attributes import set_committed_value

from blindcal.db.base import now
from blindcal.db.prepared import Prepared
from blindcal.digest import digest
from blindcal.exposure.record import blind_until
from blindcal.labelling.labels import Visit
from blindcal.labelling.models import Assignment, AssignmentState, Queue

POSITION_BITS = 60
WAVE = 1 << POSITION_BITS
"""An assignment's position is its wave's number times this, plus its place in the wave."""
LEASE = timedelta(minutes=15)
HAND_SIZE = 3
"""The item on screen and those loaded behind it."""
VACANT = {
    "state": AssignmentState.FREE,
    "rater": None,
    "turn": None,
    "lease_ends": None,
    "counts": True,
}

AssignmentRow = Row[*tuple[Any, ...]]

_other = aliased(Assignment)
_assignments = select(Assignment.__table__)
_in_queue = Assignment.queue_id == bindparam("queue")
_theirs = _in_queue & (Assignment.rater == bindparam("person"))
_same_item = (_other.item_id == Assignment.item_id) & (_other.queue_id == Assignment.queue_id)
_is_new_to_them = ~exists().where(_same_item, _other.rater == bindparam("person"))
_is_held = Assignment.state == AssignmentState.HELD
_lapsed = _assignments.where(_in_queue, _is_held, Assignment.lease_ends < bindparam("now"))
_HAND = Prepared(_assignments.where(_theirs, _is_held).order_by(Assignment.turn))
_LAPSED = Prepared(_lapsed)
_LAPSED_AND_NEW = Prepared(_lapsed.where(_is_new_to_them).limit(1))
_ON_ITEM = Prepared(
    _assignments.where(_in_queue, Assignment.item_id == bindparam("item")).order_by(Assignment.id)
)
_TALLY = Prepared(
    select(Assignment.state, func.count(), func.max(Assignment.turn))
    .where(_theirs)
    .group_by(Assignment.state)
)
_first_free = (
    select(Assignment.id)
    .where(_in_queue, Assignment.state == AssignmentState.FREE, _is_new_to_them)
    .order_by(Assignment.position)
    .limit(1)
    .correlate(None)
)
# The earliest wave that has work for this person, so nobody waits for another rater.
_their_wave = _first_free.with_only_columns(
    Assignment.position - Assignment.position % WAVE
).scalar_subquery()
_next_free = _first_free.where(
    Assignment.position >= _their_wave + bindparam("point"),
    Assignment.position < _their_wave + WAVE,
)
_FIRST_FREE = Prepared(_first_free)
_TAKE = Prepared(
    update(Assignment)
    .where(Assignment.id == _next_free.scalar_subquery())
    .returning(Assignment.__table__)
)
_CHANGE = Prepared(update(Assignment).where(Assignment.id == bindparam("assignment")))
_COUNT = Prepared(update(Queue).where(Queue.id == bindparam("queue")))


class OwnProgress(NamedTuple):
    done: int
    skipped: int
    last_turn: int


def tally(session: Session, queue: Queue, rater: str) -> OwnProgress:
    rows = _TALLY.rows(session, queue=queue.id, person=rater)
    counts = {state: count for state, count, _ in rows}
    last_turn = max((turn or 0 for _, _, turn in rows), default=0)
    return OwnProgress(
        counts.get(AssignmentState.DONE, 0), counts.get(AssignmentState.SKIPPED, 0), last_turn
    )


def deal(session: Session, queue: Queue, rater: str, last_turn: int) -> list[AssignmentRow]:
    """The assignments that this person holds, renewed and topped up from the pool."""
    person, lease_ends = {"queue": queue.id, "person": rater}, now() + LEASE
    hand = list(_HAND.rows(session, **person))
    for assignment in hand:
        if assignment.lease_ends < lease_ends - LEASE / 10:
            _change(session, assignment, lease_ends=lease_ends)
    for lapsed in _LAPSED.rows(session, queue=queue.id, now=now()):
        _change(session, lapsed, **VACANT)
        _balance(session, queue, lapsed.item_id)
    held = person | {"state": AssignmentState.HELD, "rater": rater, "lease_ends": lease_ends}
    for turn in range(last_turn + 1, last_turn + 1 + HAND_SIZE - len(hand)):
        taken = _TAKE.rows(session, **held, turn=turn, point=_point(rater, turn))
        taken = taken or _TAKE.rows(session, **held, turn=turn, point=0)
        if not taken:
            break
        hand += taken
    return hand


def give_way(session: Session, queue: Queue, hand: Sequence[AssignmentRow]) -> None:
    """Offer to others too the held items on which their holder is no longer blind."""
    for assignment in hand:
        if assignment.counts and blind_until(session, assignment.rater, assignment.item_id):
            _change(session, assignment, counts=False)
            _balance(session, queue, assignment.item_id)


def settle(session: Session, queue: Queue, item_id: int, rater: str, visit: Visit) -> None:
    """Put a person's assignment in this state. If they have none on the item, they get one."""
    assignments = _ON_ITEM.rows(session, queue=queue.id, item=item_id)
    own = next((assignment for assignment in assignments if assignment.rater == rater), None)
    lease_ends = now() + LEASE if visit.state == AssignmentState.HELD else None
    values = visit._asdict() | {"lease_ends": lease_ends}
    if own:
        _change(session, own, **values)
    else:
        turn = tally(session, queue, rater).last_turn + 1
        _add_assignment(session, assignments[-1], rater=rater, turn=turn, **values)
    if not own or own.counts != visit.counts or AssignmentState.SKIPPED in (own.state, visit.state):
        _balance(session, queue, item_id)

    others = sum(_fills(assignment) for assignment in assignments if assignment is not own)
    gained = _fills(visit) - bool(own and _fills(own))
    if gained and others < assignments[0].wanted:
        set_committed_value(queue, "unfilled", queue.unfilled - gained)
        _COUNT.rows(session, queue=queue.id, unfilled=queue.unfilled)


def mirror(session: Session, queue: Queue, item_id: int, rater: str, visit: Visit) -> None:
    """Count an answer that was given in another queue. A finished item leaves every hand."""
    before = _ON_ITEM.rows(session, queue=queue.id, item=item_id)
    if visit.state == AssignmentState.HELD and all(each.rater != rater for each in before):
        return
    settle(session, queue, item_id, rater, visit)
    after = _ON_ITEM.rows(session, queue=queue.id, item=item_id)
    if sum(map(_fills, after)) >= after[0].wanted:
        held = [each.id for each in after if each.state == AssignmentState.HELD]
        session.connection().execute(delete(Assignment).where(Assignment.id.in_(held)))


def has_work(session: Session, queue: Queue, rater: str) -> bool:
    """Whether `deal` would give this person an item."""
    person = {"queue": queue.id, "person": rater}
    return bool(
        _HAND.rows(session, **person)
        or _FIRST_FREE.rows(session, **person)
        or _LAPSED_AND_NEW.rows(session, **person, now=now())
    )


def assignment_before(
    session: Session, queue: Queue, rater: str, turn: int | None
) -> Sequence[AssignmentRow]:
    """The last assignment that this person finished, or the last before a turn, if any."""
    finished = _assignments.where(_theirs, Assignment.state != AssignmentState.HELD)
    if turn is not None:
        finished = finished.where(Assignment.turn < turn)
    last = finished.order_by(Assignment.turn.desc()).limit(1)
    return session.execute(last, {"queue": queue.id, "person": rater}).all()


def skipped_and_still_wanted(session: Session, queue: Queue, rater: str) -> Sequence[AssignmentRow]:
    free = select(_other.item_id).filter_by(queue_id=queue.id, state=AssignmentState.FREE)
    wanted = Assignment.item_id.in_(free)
    skipped = _assignments.where(
        _theirs, Assignment.state == AssignmentState.SKIPPED, wanted
    ).order_by(Assignment.turn)
    return session.execute(skipped, {"queue": queue.id, "person": rater}).all()


def _balance(session: Session, queue: Queue, item_id: int) -> None:
    """Keep an assignment for each label that is wanted: skips add one, late answers take one."""
    assignments = _ON_ITEM.rows(session, queue=queue.id, item=item_id)
    spare = (
        sum(each.counts and each.state != AssignmentState.SKIPPED for each in assignments)
        - assignments[0].wanted
    )
    if spare < 0:
        _add_assignment(session, assignments[-1], **VACANT)
    if free := [
        assignment.id for assignment in assignments if assignment.state == AssignmentState.FREE
    ][: max(spare, 0)]:
        session.connection().execute(delete(Assignment).where(Assignment.id.in_(free)))


def _fills(assignment: AssignmentRow | Visit) -> bool:
    return assignment.counts and assignment.state == AssignmentState.DONE


def _add_assignment(session: Session, beside: AssignmentRow, **values: object) -> None:
    same = {"queue_id": beside.queue_id, "item_id": beside.item_id, "wanted": beside.wanted}
    position = beside.position // WAVE * WAVE + _point(beside.position)
    session.connection().execute(insert(Assignment), same | values | {"position": position})


def _change(session: Session, assignment: AssignmentRow, **values: object) -> None:
    _CHANGE.rows(session, assignment=assignment.id, **values)


def _point(*parts: object) -> int:
    return int(digest(*parts), 16) % WAVE
