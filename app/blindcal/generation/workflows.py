"""Durable work through DBOS: a workflow for each round of a job, and one for each batch in it."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID
from dbos import error as dbos_errors
from sqlalchemy import select

from blindcal.db.base import now
from blindcal.db.database import Database, patiently
from blindcal.errors import BlindcalError
from blindcal.generation import jobs, rounds
from blindcal.generation.batches import pending_batches, run_batch
from blindcal.generation.caller import Caller
from blindcal.generation.heartbeat import has_worker
from blindcal.generation.images import stored_images
from blindcal.generation.models import Job, Status
from blindcal.generation.slots import held_in, rebalance
from blindcal.generation.stalls import record_stall
from blindcal.judges.keyring import Keyring
from blindcal.judges.transport import prepare_for_calls

# DBOS resumes only work of its own version, so change this only with the workflows' steps.
# It also finds work by the names of the queue, the workflows and the step.
WORKFLOW_VERSION = "1"
QUEUE = "batches"
OVERLAPPING_BATCHES = 3
POLL_SECONDS = 0.25
RECORDING_SECONDS = 0.3
"""DBOS records the end of a round's last batch within about this time."""
GLANCE_SECONDS = 0.02
HEAD_START_SECONDS = 0.15
"""For a round's first batch, whose first calls would be held up by queueing the others."""
WORKER_START = timedelta(seconds=10)
"""How long a process may take from starting a run to its worker's first heartbeat."""

_ACTIVE = select(Job).where((Job.status == Status.WAITING) | Job.busy_with.is_not(None))


class Generator:
    """This process's part in generation. DBOS allows one at a time."""

    current: "Generator"

    def __init__(
        self,
        database: Database,
        keyring: Keyring,
        worker_id: str,
        stirred: threading.Event,
        after_batch: Callable[[Job, range], None],
    ) -> None:
        """Setting `stirred` cuts its rest short."""
        self.database = database
        self._keyring = keyring
        self._worker_id = worker_id
        self._started_rounds: set[str] = set()
        self._callers: dict[str, Caller] = {}
        self._batches_at_work = 0
        self._closing = False
        self.is_shutting_down = False
        self._stirred = stirred
        self._after_batch = after_batch
        self._ran_out_at = -math.inf
        self._state = threading.Condition()
        self._system = _system_database(database)
        prepare_for_calls()
        Generator.current = self
        DBOS(
            config={
                "name": "blindcal",
                "application_version": WORKFLOW_VERSION,
                "executor_id": worker_id,
                "system_database_url": self._system.engine.url.render_as_string(False),
                "log_level": "ERROR",
            }
        )
        logging.getLogger("dbos").addFilter(_is_news)
        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            partition_worker_concurrency=OVERLAPPING_BATCHES,
            polling_interval_sec=POLL_SECONDS,
        )

    def tend(self) -> bool:
        """Begin the rounds that wait, and end those that are over. Any worker may, at any time.

        Returns whether it ended one.
        """
        with self._state, self.database.read() as session:
            active = session.scalars(_ACTIVE).all()
            busy = [job for job in active if job.busy_with]
            self._rest_callers({job.round_id: job for job in busy})
            callers = dict(self._callers)
            shares = {round_id: held_in(session, round_id) for round_id in callers}
        for job in active:
            if not job.busy_with:
                with self.database.write() as session:
                    if begun := rounds.begin_round(session, job.id):
                        busy.append(begun)
        has_ended = False
        for job in busy:
            if own := callers.get(job.round_id):
                rebalance(self.database, self._worker_id, job.round_id, own, shares[job.round_id])
                record_stall(self.database, job, own)
            if not (own and own.has_work and job.status == Status.RUNNING):
                has_ended |= self._tend_round(job)
        return has_ended

    def rest(self, seconds: float) -> None:
        """Sleep until `tend` is due. That is sooner when calls wait for slots, or have ended."""
        is_ending = self._started_rounds and time.monotonic() - self._ran_out_at < RECORDING_SECONDS
        if self._stirred.wait(GLANCE_SECONDS if is_ending else seconds):
            self._stirred.clear()

    def take_over(self, worker_id: str) -> None:
        DBOS.recover_workflows([worker_id])

    def close(self) -> None:
        """Save the replies that come within a moment, and leave the rest for the next worker."""
        with self._state:
            self._closing = True
            for caller in self._callers.values():
                caller.stop()
            self._state.wait_for(lambda: not self._batches_at_work)
        for caller in self._callers.values():
            caller.close()
        self.is_shutting_down = True
        DBOS.destroy()
        self._system.close()

    def is_for_another_worker(self, round_id: str) -> bool:
        """Whether only another process can call this judge, and that process may still come."""
        job = patiently(partial(self._running_job, round_id))
        process = job.judge.live().process if job else None
        if not (job and process):
            return False
        is_new = job.round_began_at is not None and now() - job.round_began_at < WORKER_START
        return is_new or patiently(partial(has_worker, self.database, *process))

    def work(self, round_id: str, positions: range) -> None:
        with self._state:
            self._leave_if_closing()
            self._batches_at_work += 1
        try:
            self._work(round_id, positions)
        finally:
            with self._state:
                self._batches_at_work -= 1
                self._state.notify_all()
            self._leave_if_closing()

    def _work(self, round_id: str, positions: range) -> None:
        job = patiently(partial(self._running_job, round_id))
        if job is None:
            return
        try:
            caller = self._caller(job)
            run_batch(self.database, job, caller, positions, self._stirred.set)
            if not caller.throttle.stopped.is_set():
                self._after_batch(job, positions)
            if not caller.has_work:
                self._ran_out_at = time.monotonic()
                self._stirred.set()
        except BlindcalError as error:
            with self.database.write() as session:
                jobs.halt(session, job.id, error.message)

    def _running_job(self, round_id: str) -> Job | None:
        with self.database.read() as session:
            return session.scalar(select(Job).filter_by(round_id=round_id, status=Status.RUNNING))

    def _leave_if_closing(self) -> None:
        if self._closing:
            raise _WorkerLeft

    def _caller(self, job: Job) -> Caller:
        with self._state:
            self._leave_if_closing()
            if job.round_id not in self._callers:
                self._callers[job.round_id] = Caller(
                    job.judge.live(),
                    self._keyring,
                    stored_images(self.database, job.study_id),
                    must_be_readable=job.must_be_readable,
                )
            return self._callers[job.round_id]

    def _rest_callers(self, busy: dict[str, Job]) -> None:
        for round_id in list(self._callers):
            if round_id not in busy:
                self._callers.pop(round_id).close()
            elif busy[round_id].status == Status.PAUSED:
                self._callers[round_id].pause()
            elif busy[round_id].status != Status.RUNNING:
                self._callers[round_id].stop()

    def _tend_round(self, job: Job) -> bool:
        """Returns whether it is over."""
        if job.round_id not in self._started_rounds:
            with SetWorkflowID(job.round_id):  # starting it again, here or elsewhere, does nothing
                DBOS.start_workflow(_run_round, job.id, job.round_id)
            self._started_rounds.add(job.round_id)
        if job.status != Status.RUNNING and (queued := _workflows(job.round_id, ["ENQUEUED"])):
            DBOS.cancel_workflows(queued)
        if _workflows(job.round_id, ["PENDING", "ENQUEUED"], limit=1):
            return False
        with self.database.write() as session:
            rounds.end_round(session, job.id, job.round_id)
        self._started_rounds.discard(job.round_id)
        return True


def _workflows(round_id: str, statuses: list[str], limit: int | None = None) -> list[str]:
    """The ids of a round and its batches, which DBOS names after it."""
    found = DBOS.list_workflows(
        workflow_id_prefix=round_id,
        status=statuses,
        limit=limit,
        load_input=False,
        load_output=False,
    )
    return [workflow.workflow_id for workflow in found]


def _is_news(record: logging.LogRecord) -> bool:
    """Whether DBOS's error is worth showing.

    A batch that is cancelled just as it begins is no error. Nor is one that DBOS takes from the
    queue while it shuts down, as the next worker takes that batch over.
    """
    error = record.exc_info[1] if record.exc_info else None
    is_cancelled = isinstance(error, dbos_errors.DBOSAwaitedWorkflowCancelledError)
    return not (is_cancelled or Generator.current.is_shutting_down)


class _WorkerLeft(BaseException):
    """Not an Exception, so that DBOS records no result and the batch stays pending."""


def _system_database(database: Database) -> Database:
    """DBOS shares a PostgreSQL database. On SQLite it gets a file of its own, to spare the lock."""
    if not database.is_sqlite:
        return Database(database.url)
    system = Database(f"sqlite:///{database.path}-work")
    system.engine.connect().close()  # turns WAL on, which DBOS does not
    return system


@DBOS.workflow(name="round", max_recovery_attempts=None)
def _run_round(job_id: int, round_id: str) -> None:
    for number, positions in enumerate(_pending_batches(job_id)):
        if number == 1:
            time.sleep(HEAD_START_SECONDS)
        _enqueue(round_id, positions)
        if number < OVERLAPPING_BATCHES:
            DBOS.wake_queue(QUEUE)


@DBOS.step(name="owed_batches")
def _pending_batches(job_id: int) -> list[range]:
    def look() -> list[range]:
        with Generator.current.database.read() as session:
            return pending_batches(session, session.get_one(Job, job_id))

    return patiently(look)


@DBOS.workflow(name="batch", max_recovery_attempts=None)
def _run_batch(round_id: str, positions: range) -> None:
    if Generator.current.is_for_another_worker(round_id):
        time.sleep(random.uniform(0, 2 * POLL_SECONDS))
        _enqueue(round_id, positions)
    else:
        Generator.current.work(round_id, positions)


def _enqueue(round_id: str, positions: range) -> None:
    with SetEnqueueOptions(queue_partition_key=round_id):
        DBOS.enqueue_workflow(QUEUE, _run_batch, round_id, positions)
