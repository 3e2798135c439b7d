"""Tells the other workers that this one is alive, and notices when one of them dies."""

import os
import secrets
import socket
import time

from sqlalchemy import delete, select, update

from blindcal.db.base import insert_new
from blindcal.db.database import Database
from blindcal.generation.models import WorkerLease
from blindcal.processes import has_ended

BEAT_SECONDS = 0.5
SILENT_BEATS = 30
SILENT_BEATS_IF_PROCESS_IS_GONE = 3


class Heartbeat:
    """Silence is counted in this worker's own beats. So clocks need not agree, and a database
    that is down or locked, which silences everyone, makes nobody look dead."""

    def __init__(self, database: Database) -> None:
        self.worker_id = secrets.token_hex(8)
        self._database = database
        self._host = socket.gethostname()
        self._silences: dict[tuple[str, int], int] = {}
        self._last_beat = 0.0

    def beat(self) -> list[str]:
        """Beat if it is time to, and return the workers that have died or left."""
        if time.monotonic() - self._last_beat < BEAT_SECONDS:
            return []
        with self._database.write() as session:
            own = {"id": self.worker_id, "host": self._host, "pid": os.getpid()}
            insert_new(session, WorkerLease, [own])
            lease = update(WorkerLease).filter_by(id=self.worker_id)
            session.execute(lease.values(beats=WorkerLease.beats + 1))
            others = session.scalars(select(WorkerLease).where(WorkerLease.id != self.worker_id))
            leases = {(other.id, other.beats): other for other in others}
        self._last_beat = time.monotonic()
        self._silences = {heard: self._silences.get(heard, -1) + 1 for heard in leases}
        return [
            other.id
            for heard, other in leases.items()
            if self._silences[heard] >= self._patience(other)
        ]

    def forget(self, worker_id: str) -> None:
        with self._database.write() as session:
            session.execute(delete(WorkerLease).filter_by(id=worker_id))

    def leave(self) -> None:
        with self._database.write() as session:
            session.execute(update(WorkerLease).filter_by(id=self.worker_id).values(left=True))

    def _patience(self, other: WorkerLease) -> int:
        if other.left:
            return 0
        # A restarted container gives the new process its predecessor's id.
        is_gone = other.pid == os.getpid() or has_ended(other.pid)
        return (
            SILENT_BEATS_IF_PROCESS_IS_GONE
            if other.host == self._host and is_gone
            else SILENT_BEATS
        )


def has_worker(database: Database, host: str, pid: int) -> bool:
    lease = select(WorkerLease.id).filter_by(host=host, pid=pid, left=False)
    with database.read() as session:
        return session.scalar(lease.limit(1)) is not None


def is_beating_here(database: Database) -> bool:
    """Whether a worker on this machine beats within a few beats' time."""

    def beats() -> set[tuple[str, int]]:
        leases = select(WorkerLease.id, WorkerLease.beats).filter_by(host=socket.gethostname())
        with database.read() as session:
            return {(worker_id, count) for worker_id, count in session.execute(leases)}

    before = beats()
    time.sleep(4 * BEAT_SECONDS)
    return bool(beats() - before)
