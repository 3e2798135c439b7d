"""One thread's hold on a search. Every write goes through it, so two threads never share one."""

import os
import secrets
import socket
import threading
from contextlib import suppress
from datetime import timedelta
from typing import Any, Self

from sqlalchemy import ColumnElement, update
from sqlalchemy.exc import OperationalError

from blindcal.db.base import changed, now
from blindcal.db.database import Database, patiently
from blindcal.processes import has_ended
from blindcal.runs.searches import ACTIVE, Search, SearchStatus

BEAT_SECONDS = 0.5
DEAD_AFTER = timedelta(seconds=30)

_held: set[str] = set()
"""The tokens of this process. A restarted container has its predecessor's process id."""


def is_free(search: Search) -> bool:
    """Whether no living thread has it."""
    if search.owner is None or search.alive_at is None:
        return True
    if search.host == socket.gethostname() and search.pid and has_ended(search.pid):
        return True
    if (search.host, search.pid) == (socket.gethostname(), os.getpid()):
        return search.owner not in _held
    return search.alive_at < now() - DEAD_AFTER


class Lease:
    def __init__(self, database: Database, search_id: int, leaving: threading.Event) -> None:
        """`leaving` is set when this process is about to end."""
        self.database, self.search_id, self._leaving = database, search_id, leaving
        self._token = secrets.token_hex(8)
        self._is_lost = False
        self._over = threading.Event()

    def take(self) -> bool:
        with self.database.write() as session:
            search = session.get(Search, self.search_id)
            if search is None or not is_free(search):
                return False
            claim = update(Search).filter_by(id=search.id, owner=search.owner)
            claim = claim.where(Search.status.in_(ACTIVE))
            here = {"host": socket.gethostname(), "pid": os.getpid(), "alive_at": now()}
            _held.add(self._token)
            return changed(
                session, claim.values(status=SearchStatus.RUNNING, owner=self._token, **here)
            )

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, name="search beat", daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._over.set()
        try:
            self.record(owner=None)
        finally:
            _held.discard(self._token)

    @property
    def must_stop(self) -> bool:
        """The search was cancelled or taken over, or this process is ending."""
        return self._is_lost or self._leaving.is_set()

    def record(self, *conditions: ColumnElement[bool], **values: Any) -> bool:
        own = update(Search).filter_by(id=self.search_id, owner=self._token).where(*conditions)

        def write() -> bool:
            with self.database.write() as session:
                return changed(session, own.values(**values))

        return patiently(write)

    def record_if_running(self, *conditions: ColumnElement[bool], **values: Any) -> bool:
        return self.record(Search.status == SearchStatus.RUNNING, *conditions, **values)

    def renew(self) -> None:
        self._is_lost |= not self.record_if_running(alive_at=now())

    def _beat(self) -> None:
        while not self._over.wait(BEAT_SECONDS):
            with suppress(OperationalError):
                self.renew()
