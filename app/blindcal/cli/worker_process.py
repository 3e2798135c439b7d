"""The child process of `serve`. It judges and builds reports, so that pages stay quick.

It is not started again if it dies: a judge that crashes it would then be paid for without end.
"""

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from blindcal.environment import Environment
from blindcal.errors import BlindcalError
from blindcal.messages import message

if TYPE_CHECKING:
    from blindcal.runs.services import Services

NICENESS = 5
CHECK_SECONDS = 0.5
INTERRUPTED = message(
    "worker_stopped_meanwhile",
    "The worker stopped before it had finished. No label is lost. "
    "Read the server's log, restart the server, then try again.",
)

log = logging.getLogger(__name__)


def log_to_terminal() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    own = logging.getLogger("blindcal")
    own.setLevel(logging.INFO)
    own.handlers.clear()  # Flask's would print each line a second time


class WorkerProcess:
    def __init__(self, environment: Environment) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, self._childs_end = context.Pipe()
        self._process = context.Process(target=_work, args=[environment, self._childs_end])
        self._waiting: dict[int, Future[bytes]] = {}
        self._numbers = count()
        self._sending = threading.Lock()
        self._is_stopping = False
        self.is_alive = False

    def __enter__(self) -> Self:
        # The child inherits this, so Ctrl+C cannot break into its imports with a traceback.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, before)
        self._childs_end.close()
        self.is_alive = True
        threading.Thread(target=self._receive, name="worker's answers", daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._is_stopping = True
        try:
            self._process.terminate()
            self._process.join()
        finally:
            self._process.kill()  # after a second Ctrl+C

    def call(self, work: Callable[..., Any], *args: Any, **options: Any) -> Any:
        """What `work(services, ...)` returns or raises in the child."""
        number, answer = next(self._numbers), Future[bytes]()
        with self._sending:
            if not self.is_alive:
                raise BlindcalError(INTERRUPTED)
            self._waiting[number] = answer
            with suppress(OSError):  # it has just died, as `_receive` will tell
                self._pipe.send((number, pickle.dumps((work, args, options))))
        result = pickle.loads(answer.result())
        if isinstance(result, Exception):
            raise result
        return result

    def _receive(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                number, result = self._pipe.recv()
                self._waiting.pop(number).set_result(result)
        with self._sending:
            self.is_alive = False
        for answer in self._waiting.values():
            answer.set_exception(BlindcalError(INTERRUPTED))
        if not self._is_stopping:
            log.error("The worker has stopped, so no judge is called. Restart the server.")


def _work(environment: Environment, pipe: Connection) -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)  # before any thread starts, as each has a priority of its own
    opened = Future["Services"]()
    threading.Thread(target=_listen, args=[pipe, opened], name="requests", daemon=True).start()
    gc.set_threshold(20_000)
    log_to_terminal()

    import blindcal.judges.transport  # noqa: F401 (now, or the first call would wait for httpx)
    from blindcal.runs.services import Services
    from blindcal.runs.worker import Worker
    from blindcal.tuning.search.runner import SearchRunner

    services = Services.open(environment)
    services.database.writes_in_gaps = True
    opened.set_result(services)
    # Ctrl+C reaches this process too, but the server stops first, and then passes it on.
    signal.signal(signal.SIGINT, lambda *_: None)
    stops = SimpleQueue[None]()  # unlike an Event, it is safe in a signal handler
    signal.signal(signal.SIGTERM, lambda *_: stops.put(None))
    gc.freeze()
    with Worker(services) as worker, SearchRunner(services):
        while worker.is_alive:
            with suppress(Empty):
                stops.get(timeout=CHECK_SECONDS)
                break


def _listen(pipe: Connection, opened: "Future[Services]") -> None:
    sending = threading.Lock()

    def answer(number: int, request: bytes) -> None:
        result = _outcome(opened.result(), request)
        with sending, suppress(OSError):
            pipe.send((number, result))

    with suppress(EOFError, OSError):
        while True:
            threading.Thread(target=answer, args=pipe.recv(), daemon=True).start()
    os._exit(1)  # the server was killed, and no call may be made without it


def _outcome(services: "Services", request: bytes) -> bytes:
    try:
        work, args, options = pickle.loads(request)
        return pickle.dumps(work(services, *args, **options))
    except Exception as error:
        if not isinstance(error, BlindcalError):
            log.exception("The worker could not do what the server asked.")
        try:
            return pickle.dumps(error)
        except (pickle.PicklingError, TypeError, AttributeError):
            return pickle.dumps(RuntimeError(type(error).__name__))
