"""Divides a judge's limits among the workers that have its calls to make."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from blindcal.db.database import Database
from blindcal.generation.caller import Caller
from blindcal.generation.models import Job, Share


def rebalance(
    database: Database, worker_id: str, round_id: str, caller: Caller, held: dict[str, int]
) -> None:
    """Move toward an even share. A slot is given up only once no call of ours is in it."""
    slots = _due(held, worker_id, caller)
    caller.allow(min(slots or 0, held.get(worker_id, 0)))
    if slots == held.get(worker_id):
        return
    with database.write() as session:
        session.execute(update(Job).filter_by(round_id=round_id).values(round_id=round_id))  # lock
        held = held_in(session, round_id)
        slots = _due(held, worker_id, caller)
        caller.allow(min(slots or 0, held.get(worker_id, 0)))
        session.execute(delete(Share).filter_by(round_id=round_id, worker_id=worker_id))
        if slots is not None or caller.throttle.in_flight:
            kept = max(slots or 0, caller.throttle.in_flight)
            session.add(Share(round_id=round_id, worker_id=worker_id, slots=kept))
    caller.allow(slots or 0)


def held_in(session: Session, round_id: str) -> dict[str, int]:
    shares = select(Share.worker_id, Share.slots).filter_by(round_id=round_id)
    return dict(session.connection().execute(shares).all())


def _due(held: dict[str, int], worker_id: str, caller: Caller) -> int | None:
    """None for a worker with nothing to call. A share of 0 tells the others to make room."""
    if not caller.has_work:
        return None
    total, workers = caller.judge.settings.max_concurrency, sorted({*held, worker_id})
    even = total // len(workers) + (workers.index(worker_id) < total % len(workers))
    free = total - sum(slots for other, slots in held.items() if other != worker_id)
    return max(min(even, free), 0)
