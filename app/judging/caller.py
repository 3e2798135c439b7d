"""Makes one judge's calls concurrently, retrying those that can succeed."""

import random
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from queue import SimpleQueue

from app.judging.endpoint import Endpoint
from app.judging.faults import CallError, Remedy
from app.judging.judge import Judge, Question
from app.judging.providers.base import Completion
from app.judging.votes import is_worth_asking_again

MAX_TRIES = 5
FIRST_WAIT_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Call:
    question: Question
    sample: int
    attempt: int

    @property
    def seed(self) -> int:
        return (int(self.question.request_hash[:8], 16) + 2 * self.sample + self.attempt) % 2**31


@dataclass(frozen=True, slots=True)
class Outcome:
    call: Call
    result: Completion | CallError
    seconds: float
    is_last: bool = True


class Caller:
    """Shared by all of a job's batches in this process, so its threads never run out of work."""

    def __init__(self, judge: Judge, key: str | None) -> None:
        self.judge = judge
        self.problem: str | None = None
        self._endpoint = Endpoint(judge, key)
        self._threads = ThreadPoolExecutor(judge.settings.max_concurrency, "call")
        self._stopped = threading.Event()

    def submit(self, call: Call, outcomes: SimpleQueue[Outcome]) -> Future[None]:
        return self._threads.submit(self._make, call, outcomes)

    def stop(self) -> None:
        """Start no more calls. Those in flight are paid for, so they finish."""
        self._stopped.set()

    def close(self) -> None:
        self.stop()
        self._threads.shutdown()
        self._endpoint.close()

    def _make(self, call: Call, outcomes: SimpleQueue[Outcome]) -> None:
        for tries in range(1, MAX_TRIES + 1):
            if self._stopped.is_set():
                return
            began = time.monotonic()
            try:
                reply = self._endpoint.ask(call.question, call.seed)
            except CallError as error:
                if error.remedy is Remedy.RETRY and tries < MAX_TRIES:
                    self._stopped.wait(FIRST_WAIT_SECONDS * 2 ** (tries - 1) * random.random())
                    continue
                if error.remedy is Remedy.PAUSE_JUDGE:
                    self.problem = str(error)
                    self.stop()
                outcomes.put(Outcome(call, error, time.monotonic() - began))
            else:
                vote = self.judge.vote(call.question, reply)
                again = not call.attempt and is_worth_asking_again(vote)
                outcomes.put(Outcome(call, reply, time.monotonic() - began, is_last=not again))
                if again:
                    self._make(replace(call, attempt=1), outcomes)
            return
