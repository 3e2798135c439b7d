"""Hands out seats and takes them back. Whatever writes here needs a locked queue.

This runs on every key press, so statements are built once, and rows are not made into objects.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import Executable, Row, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.orm import Session, aliased
from sqlalchemy.orm.attributes import set_committed_value

from blindcal.db.base import now
from blindcal.digest import digest
from blindcal.labelling.models import Queue, Seat, SeatState
from blindcal.labelling.queue import POSITION_BITS

LEASE = timedelta(minutes=15)
HAND_SIZE = 3
"""The item on screen and those loaded behind it."""
VACANT = {"state": SeatState.FREE, "rater": None, "turn": None, "lease_ends": None}

SeatRow = Row[*tuple[Any, ...]]

_other = aliased(Seat)
_seats = select(Seat.__table__)
_in_queue = Seat.study_id == bindparam("study")
_theirs = _in_queue & (Seat.rater == bindparam("person"))
_HAND = _seats.where(_theirs, Seat.state == SeatState.HELD).order_by(Seat.turn)
_LAPSED = _seats.where(_in_queue, Seat.state == SeatState.HELD, Seat.lease_ends < bindparam("now"))
_ON_ITEM = _seats.where(Seat.item_id == bindparam("item")).order_by(Seat.id)
_TALLY = select(Seat.state, func.count(), func.max(Seat.turn)).where(_theirs).group_by(Seat.state)
_NEXT_FREE = (
    select(Seat.id)
    .where(_in_queue, Seat.state == SeatState.FREE, Seat.position >= bindparam("point"))
    .where(~exists().where(_other.item_id == Seat.item_id, _other.rater == bindparam("person")))
    .order_by(Seat.position)
    .limit(1)
    .correlate(None)
)
_TAKE = update(Seat).where(Seat.id == _NEXT_FREE.scalar_subquery()).returning(Seat.__table__)
_CHANGE = update(Seat).where(Seat.id == bindparam("seat"))
_COUNT = update(Queue).where(Queue.study_id == bindparam("study"))


class OwnProgress(NamedTuple):
    done: int
    skipped: int
    last_turn: int


def tally(session: Session, queue: Queue, rater: str) -> OwnProgress:
    rows = _rows(session, _TALLY, study=queue.study_id, person=rater)
    counts = {state: count for state, count, _ in rows}
    last_turn = max((turn or 0 for _, _, turn in rows), default=0)
    return OwnProgress(counts.get(SeatState.DONE, 0), counts.get(SeatState.SKIPPED, 0), last_turn)


def deal(session: Session, queue: Queue, rater: str, last_turn: int) -> list[SeatRow]:
    """The seats that this person holds, renewed and topped up from the pool."""
    person, lease_ends = {"study": queue.study_id, "person": rater}, now() + LEASE
    hand = list(_rows(session, _HAND, **person))
    for seat in hand:
        if seat.lease_ends < lease_ends - LEASE / 10:
            _change(session, seat, lease_ends=lease_ends)
    for lapsed in _rows(session, _LAPSED, study=queue.study_id, now=now()):
        _change(session, lapsed, **VACANT)
        _balance(session, lapsed.item_id)
    held = person | {"state": SeatState.HELD, "rater": rater, "lease_ends": lease_ends}
    for turn in range(last_turn + 1, last_turn + 1 + HAND_SIZE - len(hand)):
        taken = _rows(session, _TAKE, **held, turn=turn, point=_point(rater, turn))
        taken = taken or _rows(session, _TAKE, **held, turn=turn, point=0)
        if not taken:
            break
        hand += taken
    return hand


def settle(session: Session, queue: Queue, item_id: int, rater: str, state: SeatState) -> None:
    """Put a person's seat in this state. If their lease has lapsed, they get a seat again."""
    seats = _rows(session, _ON_ITEM, item=item_id)
    own = next((seat for seat in seats if seat.rater == rater), None)
    lease_ends = now() + LEASE if state == SeatState.HELD else None
    if own:
        _change(session, own, state=state, lease_ends=lease_ends)
    else:
        turn = tally(session, queue, rater).last_turn + 1
        _add_seat(session, seats[-1], state=state, rater=rater, turn=turn, lease_ends=lease_ends)
    if own is None or SeatState.SKIPPED in (own.state, state):
        _balance(session, item_id)

    others = sum(seat.state == SeatState.DONE for seat in seats if seat is not own)
    gained = (state == SeatState.DONE) - bool(own and own.state == SeatState.DONE)
    if gained and others < seats[0].wanted:
        set_committed_value(queue, "unfilled", queue.unfilled - gained)
        session.connection().execute(_COUNT, {"study": queue.study_id, "unfilled": queue.unfilled})


def seat_before(session: Session, queue: Queue, rater: str, turn: int | None) -> Sequence[SeatRow]:
    """The last seat that this person finished, or the last before a turn, if there is one."""
    finished = _seats.where(_theirs, Seat.state != SeatState.HELD)
    if turn is not None:
        finished = finished.where(Seat.turn < turn)
    last = finished.order_by(Seat.turn.desc()).limit(1)
    return _rows(session, last, study=queue.study_id, person=rater)


def skipped_and_still_wanted(session: Session, queue: Queue, rater: str) -> Sequence[SeatRow]:
    wanted = exists().where(_other.item_id == Seat.item_id, _other.state == SeatState.FREE)
    skipped = _seats.where(_theirs, Seat.state == SeatState.SKIPPED, wanted).order_by(Seat.turn)
    return _rows(session, skipped, study=queue.study_id, person=rater)


def _balance(session: Session, item_id: int) -> None:
    """Keep as many seats on an item as labels are wanted: skips add one, late answers take one."""
    seats = _rows(session, _ON_ITEM, item=item_id)
    spare = sum(seat.state != SeatState.SKIPPED for seat in seats) - seats[0].wanted
    if spare < 0:
        _add_seat(session, seats[-1], **VACANT)
    if free := [seat.id for seat in seats if seat.state == SeatState.FREE][: max(spare, 0)]:
        session.connection().execute(delete(Seat).where(Seat.id.in_(free)))


def _add_seat(session: Session, beside: SeatRow, **values: Any) -> None:
    same = {"study_id": beside.study_id, "item_id": beside.item_id, "wanted": beside.wanted}
    session.connection().execute(
        insert(Seat), same | values | {"position": _point(beside.position)}
    )


def _change(session: Session, seat: SeatRow, **values: Any) -> None:
    session.connection().execute(_CHANGE, {"seat": seat.id, **values})


def _rows(session: Session, statement: Executable, **parameters: Any) -> Sequence[SeatRow]:
    return session.connection().execute(statement, parameters).all()


def _point(*parts: object) -> int:
    return int(digest(*parts), 16) % (1 << POSITION_BITS)
