"""The background loop that makes judges' calls and moves runs on."""

import gc
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from sqlalchemy import exists, select
from sqlalchemy.exc import OperationalError

from blindcal.db.database import RETRY_SECONDS, patiently
from blindcal.generation.heartbeat import Heartbeat
from blindcal.generation.models import Job, Status
from blindcal.generation.verdicts import reduce_early
from blindcal.runs.batches.results import update_due_batches
from blindcal.runs.drift_checks import conclude_drift_checks
from blindcal.runs.early_stopping import LookWatcher
from blindcal.runs.lifecycle import advance
from blindcal.runs.models import Phase, Run
from blindcal.runs.results.version_reports import report_new_versions
from blindcal.runs.services import Services

TICK_SECONDS = 0.2
ADVANCE_SECONDS = 1.0
"""The end of a round does not wait for this."""
LEAVE_SECONDS = 3
_UNFINISHED = Job.busy_with.is_not(None) | Job.status.not_in([Status.DONE, Status.DROPPED])
_RUNS_THROUGH = select(Run.id).where(
    Run.phase == Phase.GENERATING, ~exists().where(Job.run_id == Run.id, _UNFINISHED)
)

log = logging.getLogger(__name__)


class Worker:
    """Holds no state of its own: after a restart it finds its work in the database."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._heartbeat = Heartbeat(services.database)
        self._looks = LookWatcher(services)
        self._stopping = threading.Event()
        self._round_ended = threading.Event()
        self._advanced = threading.Event()
        # Two threads, so that reducing a large run's votes cannot silence the heartbeat.
        self._generating = threading.Thread(target=self._generate, name="generate")
        self._advancing = threading.Thread(
            target=self._repeat,
            args=[self._advance_runs, ADVANCE_SECONDS, self._round_ended.wait],
            name="advance",
            daemon=True,
        )

    def __enter__(self) -> Self:
        self._generating.start()
        self._advancing.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stopping.set()
        self._round_ended.set()
        self._advancing.join(LEAVE_SECONDS)  # the next worker can reduce those votes again
        self._generating.join()

    @property
    def is_alive(self) -> bool:
        return self._generating.is_alive() and self._advancing.is_alive()

    def wait(self, seconds: float) -> None:
        """Sleep, but no longer than until this worker has moved a run on."""
        if self._advanced.wait(seconds):
            self._advanced.clear()

    def _generate(self) -> None:
        # DBOS takes a second to load, which the web server need not wait for.
        from blindcal.generation.workflows import Generator

        services, heartbeat = self._services, self._heartbeat
        patiently(heartbeat.beat)  # before any work is taken, so that none can be orphaned
        generator = Generator(
            services.database,
            services.keyring,
            heartbeat.worker_id,
            services.work_waits,
            self._reduce_early,
        )

        def tick() -> None:
            for dead in heartbeat.beat():
                generator.take_over(dead)
                heartbeat.forget(dead)
            if generator.tend():
                self._round_ended.set()

        gc.freeze()  # no call moves during a collection, and the loaded modules make it a long one
        self._repeat(tick, TICK_SECONDS, generator.rest)
        gc.unfreeze()
        generator.close()
        heartbeat.leave()

    def _reduce_early(self, job: Job, positions: range) -> None:
        # It only saves time later, so it need not wait for a database that is down.
        with suppress(OperationalError), self._services.database.read() as session:
            if job.run_id and (run := session.get(Run, job.run_id)):
                rules = run.settings.judge_calibration.pairwise
                reduce_early(session, job, run.schemes, rules, positions)

    def _advance_runs(self) -> None:
        self._round_ended.clear()
        with self._services.database.read() as session:
            run_ids = session.connection().scalars(_RUNS_THROUGH).all()
        for run_id in run_ids:
            advance(self._services, run_id)
            self._advanced.set()
        conclude_drift_checks(self._services)
        update_due_batches(self._services)
        self._looks.check()
        report_new_versions(self._services)

    def _repeat(
        self, step: Callable[[], None], every: float, rest: Callable[[float], object]
    ) -> None:
        while not self._stopping.is_set():
            try:
                step()
            except OperationalError as error:
                log.warning("The database is not available; trying again. %s", error.orig)
                self._stopping.wait(RETRY_SECONDS)
            else:
                if not self._stopping.is_set():
                    rest(every)
