"""Opens and closes a study's queue."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK, insert_new
from blindcal.digest import digest
from blindcal.labelling.labels import CurrentLabel, newest_answers, standing
from blindcal.labelling.models import Queue, Scope, Seat, SeatState
from blindcal.labelling.progress import seats_filled

POSITION_BITS = 60

_LOCKED_QUEUE = (
    select(Queue).where(Queue.study_id == bindparam("study")).with_for_update(**ROW_LOCK)
)


def open_queue(
    session: Session,
    *,
    study_id: int,
    ticket: int,
    wanted: Mapping[int, int],
    scope: Scope,
    seed: int | str,
) -> None:
    """Replace the study's queue. Labels that already exist fill their seats."""
    queue = lock_queue(session, study_id) or Queue(study_id=study_id)
    answers = newest_answers(session, scope)
    filled = seats_filled(answers, scope.scheme_ids, wanted)
    queue.ticket, queue.is_open, queue.size = ticket, True, len(wanted)
    queue.scheme_ids = scope.scheme_ids
    queue.import_id = scope.import_id
    queue.carried = [*scope.carried]
    queue.unfilled = sum(wanted.values()) - filled.total()
    session.add(queue)
    session.flush()
    session.execute(delete(Seat).filter_by(study_id=study_id))
    # Hashed, so that the order owes nothing to a sample that was drawn with the same seed.
    positions = random.Random(digest("seats", seed))
    seats = (
        {"study_id": study_id, "position": positions.getrandbits(POSITION_BITS), **seat}
        for seat in _seats(queue, wanted, answers, filled)
    )
    insert_new(session, Seat, seats)


def close_queue(session: Session, study_id: int, ticket: int) -> None:
    """Serve no more items, unless another ticket has taken the queue over."""
    session.execute(update(Queue).filter_by(study_id=study_id, ticket=ticket).values(is_open=False))


def open_ticket(session: Session, study_id: int) -> int | None:
    return session.scalar(select(Queue.ticket).filter_by(study_id=study_id, is_open=True))


def still_open_to(session: Session, study_id: int, rater: str) -> set[int]:
    """The items that want a label which this person has not given."""
    seats = select(Seat.item_id).filter_by(study_id=study_id)
    wanted = seats.where(Seat.state.in_([SeatState.FREE, SeatState.HELD]))
    done = seats.filter_by(rater=rater, state=SeatState.DONE)
    return set(session.scalars(wanted.except_(done)))


def lock_queue(session: Session, study_id: int) -> Queue | None:
    """Whoever changes seats calls this first, so that writers to one queue take turns."""
    return session.scalar(_LOCKED_QUEUE, {"study": study_id})


def _seats(
    queue: Queue, wanted: Mapping[int, int], answers: list[CurrentLabel], filled: Counter[int]
) -> Iterator[dict[str, Any]]:
    taken = _taken_seats(answers, len(queue.scheme_ids))
    for item_id, count in sorted(wanted.items()):
        on_item = {"item_id": item_id, "wanted": count}
        yield from (on_item | seat for seat in taken[item_id])
        done = sum(seat["state"] == SeatState.DONE for seat in taken[item_id])
        # Raters who answered different questions can fill a seat between them.
        for number in range(done, count):
            state = SeatState.DONE if number < filled[item_id] else SeatState.FREE
            yield on_item | {"state": state, "rater": None, "turn": None}


def _taken_seats(answers: list[CurrentLabel], questions: int) -> dict[int, list[dict[str, Any]]]:
    visits = defaultdict(list)
    for answer in answers:
        visits[answer.item_id, answer.rater].append(answer)
    taken = defaultdict(list)
    turns = Counter[str]()
    for (item_id, rater), given in visits.items():
        if (state := standing(given, questions)) != SeatState.HELD:
            turns[rater] += 1
            taken[item_id].append({"state": state, "rater": rater, "turn": turns[rater]})
    return taken
