"""Opens and closes the queues of a study's samples, and says which one a person is served."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Select, bindparam, delete, select
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK, insert_new, insert_plain
from blindcal.db.prepared import Prepared, untracked
from blindcal.digest import digest
from blindcal.labelling.assignments import POSITION_BITS, WAVE, has_work
from blindcal.labelling.labels import Timed, answers_while_blind, counted, visit_of
from blindcal.labelling.models import Assignment, AssignmentState, Queue, Scope
from blindcal.labelling.progress import assignments_filled

_QUEUES = select(Queue).where(Queue.study_id == bindparam("study")).order_by(Queue.id)
_LOCKED_QUEUES = _QUEUES.with_for_update(**ROW_LOCK)
_fields = [column.label(field) for field, column in Queue.__mapper__.columns.items()]
_QUEUE_ROWS = Prepared(_QUEUES.with_only_columns(*_fields))
_LOCKED_QUEUE_ROWS = Prepared(_LOCKED_QUEUES.with_only_columns(*_fields))


class _Place(NamedTuple):
    """An assignment, without its item."""

    state: str
    rater: str | None = None
    turn: int | None = None
    lease_ends: datetime | None = None
    counts: bool = True


def queues_of(session: Session, study_id: int, *, lock: bool = False) -> list[Queue]:
    """The newest first. Samples overlap, so whoever changes any assignment locks them all."""
    found = session.scalars(_LOCKED_QUEUES if lock else _QUEUES, {"study": study_id})
    return list(found)[::-1]


def copies_of_queues(session: Session, study_id: int, *, lock: bool = False) -> list[Queue]:
    """The same, but quicker, for a key press. The session does not track the copies."""
    rows = (_LOCKED_QUEUE_ROWS if lock else _QUEUE_ROWS).rows(session, study=study_id)
    return [untracked(Queue, row) for row in reversed(rows)]


def queue_for(session: Session, study_id: int, sample_id: int, scope: Scope, run_id: int) -> Queue:
    """The sample's queue for these questions, locked. A new one is empty until it is opened."""
    for queue in queues_of(session, study_id, lock=True):
        if queue.sample_id == sample_id and queue.scope.is_like(scope):
            return queue
    queue = Queue(study_id=study_id, sample_id=sample_id, run_id=run_id, is_open=False)
    queue.scheme_ids, queue.import_id = scope.scheme_ids, scope.import_id
    queue.carried, queue.size, queue.unfilled = [*scope.carried], 0, 0
    session.add(queue)
    session.flush()
    return queue


def open_queue(
    session: Session,
    queue: Queue,
    wanted: Mapping[int, int],
    seed: int,
    waves: Mapping[int, int] | None = None,
) -> None:
    """Ask for this many labels on each item. Existing labels count, and people keep their items.

    `waves` numbers the items from 0 to 7, and lower numbers are served first.
    """
    queue.is_open, wave_of = True, waves or dict.fromkeys(wanted, 0)
    present = select(Assignment.item_id, Assignment.wanted, Assignment.position)
    rows = session.execute(present.filter_by(queue_id=queue.id))
    asked = {item_id: (count, wave_of[item_id]) for item_id, count in wanted.items()}
    if {item_id: (count, at // WAVE) for item_id, count, at in rows} == asked:
        return
    answers = list(answers_while_blind(session, queue.scope, queue.study_id, wanted))
    filled = assignments_filled(counted(answers), queue.scheme_ids, wanted)
    queue.size, queue.unfilled = len(wanted), sum(wanted.values()) - filled.total()
    taken = _taken_so_far(session, queue) or _taken_by(answers, len(queue.scheme_ids))
    session.execute(delete(Assignment).filter_by(queue_id=queue.id))
    # Hashed, so that the order owes nothing to a sample that was drawn with the same seed.
    positions = random.Random(digest("seats", seed))

    def position(item_id: int) -> int:
        return wave_of[item_id] * WAVE + positions.getrandbits(POSITION_BITS)

    begun: list[dict[str, object]] = []
    untouched: list[tuple[object, ...]] = []
    queue_id, free = queue.id, AssignmentState.FREE.value
    for item_id, count in sorted(wanted.items()):
        if item_id in taken or item_id in filled:
            own = {"queue_id": queue_id, "item_id": item_id, "wanted": count}
            places = _places(taken[item_id], count, filled[item_id])
            begun += (own | {"position": position(item_id), **place._asdict()} for place in places)
        else:  # nearly all of a large sample, whose writing holds up every other save
            untouched += [(queue_id, item_id, count, position(item_id), free) for _ in range(count)]
    insert_new(session, Assignment, begun)
    columns = "queue_id", "item_id", "wanted", "position", "state"
    insert_plain(session, Assignment, columns, untouched)


def in_use(queues: Sequence[Queue]) -> list[Queue]:
    """The open ones or, if there are none, the newest, which an admin may reopen."""
    return [queue for queue in queues if queue.is_open] or [*queues[:1]]


def next_queue(session: Session, queues: Sequence[Queue], rater: str) -> Queue:
    """The newest that has work for this person, if any has."""
    first, *others = candidates = in_use(queues)
    if not others:
        return first
    return next((queue for queue in candidates if has_work(session, queue, rater)), first)


def is_labelling_open(session: Session, study_id: int) -> bool:
    return any(queue.is_open for queue in queues_of(session, study_id))


def queued_items(study_id: int) -> Select[int]:
    return select(Assignment.item_id).join(Queue).where(Queue.study_id == study_id)


def still_open_to(session: Session, study_id: int, rater: str) -> set[int]:
    """The items that want a label which this person has not given."""
    found: set[int] = set()
    for queue in in_use(queues_of(session, study_id)):
        items = select(Assignment.item_id).filter_by(queue_id=queue.id)
        wanted = items.where(Assignment.wants_a_label())
        done = items.filter_by(rater=rater, state=AssignmentState.DONE)
        found.update(session.scalars(wanted.except_(done)))
    return found


def _places(taken: list[_Place], wanted: int, filled: int) -> Iterator[_Place]:
    held = [place for place in taken if place.counts and place.state == AssignmentState.HELD]
    yield from (place for place in taken if place not in held)
    done = sum(place.counts and place.state == AssignmentState.DONE for place in taken)
    for number in range(done, wanted):
        if number < filled:  # by raters who answered different questions
            yield _Place(AssignmentState.DONE)
        else:
            yield held.pop() if held else _Place(AssignmentState.FREE)


def _taken_so_far(session: Session, queue: Queue) -> dict[int, list[_Place]]:
    rows = select(Assignment.__table__).filter_by(queue_id=queue.id).order_by(Assignment.id)
    taken = defaultdict(list)
    for row in session.execute(rows.where(Assignment.rater.is_not(None))):
        taken[row.item_id].append(
            _Place(row.state, row.rater, row.turn, row.lease_ends, row.counts)
        )
    return taken


def _taken_by(answers: list[Timed], questions: int) -> dict[int, list[_Place]]:
    visits = defaultdict(list)
    for answer, timing in answers:
        visits[answer.item_id, answer.rater].append((answer, timing))
    taken = defaultdict(list)
    turns = Counter[str]()
    for (item_id, rater), given in visits.items():
        state, counts = visit_of(given, questions)
        if state != AssignmentState.HELD:
            turns[rater] += 1
            taken[item_id].append(_Place(state, rater, turns[rater], counts=counts))
    return taken
