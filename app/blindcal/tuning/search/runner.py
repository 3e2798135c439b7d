"""Runs searches in the background, and picks up those that a stopped process left."""

import logging
import threading
from typing import Self

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from blindcal.generation.caller import GRACE_SECONDS
from blindcal.runs.searches import ACTIVE, Search
from blindcal.runs.services import Services
from blindcal.tuning.search.lease import is_free

POLL_SECONDS = 0.5

log = logging.getLogger(__name__)


class SearchRunner:
    def __init__(self, services: Services, only: int | None = None) -> None:
        """`only` is the id of the one search to run."""
        self._services, self._only = services, only
        self._leaving = threading.Event()
        self._threads: dict[int, threading.Thread] = {}
        self._polling = threading.Thread(target=self._poll, name="searches", daemon=True)

    def __enter__(self) -> Self:
        self._polling.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._leaving.set()
        self._polling.join()
        for thread in self._threads.values():
            thread.join(GRACE_SECONDS + 1)  # for the replies in flight, which are paid for

    def _poll(self) -> None:
        while not self._leaving.is_set():
            try:
                self._start_free_searches()
            except OperationalError as error:
                log.warning("The database is not available; trying again. %s", error.orig)
            self._leaving.wait(POLL_SECONDS)

    def _start_free_searches(self) -> None:
        with self._services.database.read() as session:
            active = session.scalars(select(Search).where(Search.status.in_(ACTIVE))).all()
        self._threads = {at: each for at, each in self._threads.items() if each.is_alive()}
        for search in active:
            if (
                self._only in (None, search.id)
                and search.id not in self._threads
                and is_free(search)
            ):
                thread = threading.Thread(target=self._run, args=[search.id], daemon=True)
                self._threads[search.id] = thread
                thread.start()

    def _run(self, search_id: int) -> None:
        from blindcal.tuning.search.running import run_search  # NumPy is slow to load

        run_search(self._services, search_id, self._leaving)
