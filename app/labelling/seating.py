"""Hands out seats and takes them back. Whatever writes here needs a locked queue."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, bindparam, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from app.db.base import now
from app.digest import digest
from app.labelling.models import Queue, Seat, SeatState
from app.labelling.queue import POSITION_BITS

LEASE = timedelta(minutes=15)
HAND_SIZE = 3
"""The item on screen and those loaded behind it."""

# These run on every key press, and building a statement costs more than running it.
_other = aliased(Seat)
_in_queue = Seat.study_id == bindparam("study")
_theirs = _in_queue & (Seat.rater == bindparam("person"))
_HAND = select(Seat).where(_theirs, Seat.state == SeatState.HELD).order_by(Seat.turn)
_ON_ITEM = select(Seat).where(Seat.item_id == bindparam("item")).order_by(Seat.id)
_TALLY = select(Seat.state, func.count(), func.max(Seat.turn)).where(_theirs).group_by(Seat.state)
_LAPSED = select(Seat).where(
    _in_queue, Seat.state == SeatState.HELD, Seat.lease_ends < bindparam("now")
)
_NEXT_FREE = (
    select(Seat)
    .where(_in_queue, Seat.state == SeatState.FREE, Seat.position >= bindparam("point"))
    .where(~exists().where(_other.item_id == Seat.item_id, _other.rater == bindparam("person")))
    .order_by(Seat.position)
    .limit(1)
)


class Tally(NamedTuple):
    done: int
    skipped: int
    last_turn: int


def tally(session: Session, queue: Queue, rater: str) -> Tally:
    rows = session.execute(_TALLY, {"study": queue.study_id, "person": rater}).all()
    counts = {state: count for state, count, _ in rows}
    last_turn = max((turn or 0 for _, _, turn in rows), default=0)
    return Tally(counts.get(SeatState.DONE, 0), counts.get(SeatState.SKIPPED, 0), last_turn)


def deal(session: Session, queue: Queue, rater: str, last_turn: int) -> list[Seat]:
    """The seats that this person holds, renewed and topped up from the pool."""
    person = {"study": queue.study_id, "person": rater}
    lease_ends = now() + LEASE
    hand = list(session.scalars(_HAND, person))
    if any(seat.lease_ends is None or seat.lease_ends < lease_ends - LEASE / 10 for seat in hand):
        held = Seat.id.in_([seat.id for seat in hand])
        session.execute(update(Seat).where(held).values(lease_ends=lease_ends))
    for lapsed in session.scalars(_LAPSED, {**person, "now": now()}).all():
        _release(session, lapsed)
    for turn in range(last_turn + 1, last_turn + 1 + HAND_SIZE - len(hand)):
        seat = session.scalar(_NEXT_FREE, {**person, "point": _point(rater, turn)})
        seat = seat or session.scalar(_NEXT_FREE, {**person, "point": 0})
        if seat is None:
            break
        seat.state, seat.rater, seat.turn, seat.lease_ends = SeatState.HELD, rater, turn, lease_ends
        hand.append(seat)
    return hand


def settle(session: Session, queue: Queue, item_id: int, rater: str, state: SeatState) -> None:
    """Put a person's seat in this state. If their lease has lapsed, they get a seat again."""
    seats = list(session.scalars(_ON_ITEM, {"item": item_id}))
    filled_before = _filled(seats)
    seat = next((seat for seat in seats if seat.rater == rater), None)
    if seat is None:
        seat = _add_seat(session, seats)
        seat.rater, seat.turn = rater, tally(session, queue, rater).last_turn + 1
    seat.state = state
    seat.lease_ends = now() + LEASE if state == SeatState.HELD else None
    queue.unfilled -= _filled(seats) - filled_before
    _balance(session, seats)


def seat_before(session: Session, queue: Queue, rater: str, turn: int | None) -> list[Seat]:
    """The last seat that this person finished, or the last before a turn, if there is one."""
    finished = select(Seat).where(_seats_of(queue, rater), Seat.state != SeatState.HELD)
    if turn is not None:
        finished = finished.where(Seat.turn < turn)
    return list(session.scalars(finished.order_by(Seat.turn.desc()).limit(1)))


def skipped_and_still_wanted(session: Session, queue: Queue, rater: str) -> list[Seat]:
    wanted = exists().where(_other.item_id == Seat.item_id, _other.state == SeatState.FREE)
    skipped = select(Seat).where(_seats_of(queue, rater), Seat.state == SeatState.SKIPPED, wanted)
    return list(session.scalars(skipped.order_by(Seat.turn)))


def _seats_of(queue: Queue, rater: str) -> ColumnElement[bool]:
    return (Seat.study_id == queue.study_id) & (Seat.rater == rater)


def _release(session: Session, seat: Seat) -> None:
    seat.state, seat.rater, seat.turn, seat.lease_ends = SeatState.FREE, None, None, None
    _balance(session, list(session.scalars(_ON_ITEM, {"item": seat.item_id})))


def _balance(session: Session, seats: list[Seat]) -> None:
    """Keep as many seats on an item as labels are wanted: skips add one, late answers take one."""
    spare = sum(seat.state != SeatState.SKIPPED for seat in seats) - seats[0].wanted
    if spare < 0:
        _add_seat(session, seats)
    for seat in [seat for seat in seats if seat.state == SeatState.FREE][: max(spare, 0)]:
        session.delete(seat)


def _add_seat(session: Session, seats: list[Seat]) -> Seat:
    seat = Seat(
        study_id=seats[0].study_id,
        item_id=seats[0].item_id,
        position=_point(seats[-1].position),
        wanted=seats[0].wanted,
        state=SeatState.FREE,
    )
    session.add(seat)
    seats.append(seat)
    return seat


def _filled(seats: list[Seat]) -> int:
    return min(seats[0].wanted, sum(seat.state == SeatState.DONE for seat in seats))


def _point(*parts: object) -> int:
    return int(digest(*parts), 16) % (1 << POSITION_BITS)
