"""The background loop that makes judges' calls and moves runs on."""

import logging
import threading
from collections.abc import Callable
from typing import Self

from sqlalchemy import exists, select
from sqlalchemy.exc import OperationalError

from blindcal.db.database import RETRY_SECONDS, patiently
from blindcal.generation.heartbeat import Heartbeat
from blindcal.generation.models import Job
from blindcal.runs.lifecycle import advance
from blindcal.runs.models import Phase, Run
from blindcal.runs.services import Services

TICK_SECONDS = 0.2
ADVANCE_SECONDS = 0.1
_RUNS_AT_REST = select(Run.id).where(
    Run.phase == Phase.GENERATING, ~exists().where(Job.run_id == Run.id, Job.busy_with.is_not(None))
)

log = logging.getLogger(__name__)


class Worker:
    """Holds no state of its own: after a restart it finds its work in the database."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._heartbeat = Heartbeat(services.database)
        self._stopping = threading.Event()
        # Two threads, so that reducing a large run's votes cannot silence the heartbeat.
        self._threads = [
            threading.Thread(target=self._generate, name="generate"),
            threading.Thread(
                target=self._repeat, args=[self._advance_runs, ADVANCE_SECONDS], name="advance"
            ),
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    @property
    def is_alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def _generate(self) -> None:
        # DBOS takes a second to load, which the web server need not wait for.
        from blindcal.generation.workflows import Generator

        heartbeat = self._heartbeat
        patiently(heartbeat.beat)  # before any work is taken, so that none can be orphaned
        generator = Generator(self._services.database, self._services.keyring, heartbeat.worker_id)

        def tick() -> None:
            for dead in heartbeat.beat():
                generator.take_over(dead)
                heartbeat.forget(dead)
            generator.tend()

        self._repeat(tick, TICK_SECONDS)
        generator.close()
        heartbeat.leave()

    def _advance_runs(self) -> None:
        with self._services.database.read() as session:
            run_ids = session.connection().scalars(_RUNS_AT_REST).all()
        for run_id in run_ids:
            advance(self._services, run_id)

    def _repeat(self, step: Callable[[], None], every: float) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                step()
                pause = every
            except OperationalError as error:
                log.warning("The database is not available; trying again. %s", error.orig)
                pause = RETRY_SECONDS
