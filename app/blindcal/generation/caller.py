"""Makes one judge's calls concurrently, retrying those that can succeed."""

import random
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from queue import SimpleQueue

from blindcal.generation.throttle import Throttle
from blindcal.judges.base import LiveJudge
from blindcal.judges.calls import Completion, JudgeRequest
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Keyring
from blindcal.judges.votes import is_worth_repeating
from blindcal.messages import Message

MAX_TRIES = 8
MAX_TRIES_BEFORE_ANY_SUCCESS = 4
FIRST_WAIT_SECONDS = 0.5
MAX_DOUBLINGS = 4
MAX_REQUESTS_FAILING_IN_A_ROW = 5
WORTH_RETRYING = (Remedy.RETRY, Remedy.SLOW_DOWN)


@dataclass(frozen=True, slots=True)
class Call:
    request: JudgeRequest
    sample: int
    attempt: int

    @property
    def seed(self) -> int:
        return (int(self.request.request_hash[:8], 16) + 2 * self.sample + self.attempt) % 2**31


@dataclass(frozen=True, slots=True)
class CallOutcome:
    call: Call
    result: Completion | CallError
    seconds: float
    unreadable: str | None = None
    is_last: bool = True


class Caller:
    """Shared by all of a job's batches in this process, so its threads never run out of work."""

    def __init__(self, judge: LiveJudge, keyring: Keyring) -> None:
        self.judge = judge
        self.problem: Message | None = None
        self._connection = judge.connect(keyring)
        self._threads = ThreadPoolExecutor(judge.settings.max_concurrency, "call")
        self._failing: set[str] = set()
        self._unfinished: set[Future[None]] = set()
        self.throttle = Throttle()

    @property
    def has_work(self) -> bool:
        return bool(self._unfinished)

    def submit(self, call: Call, outcomes: SimpleQueue[CallOutcome]) -> Future[None]:
        future = self._threads.submit(self._make, call, outcomes)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def allow(self, slots: int) -> None:
        """Use this many of the judge's slots, and the same part of its requests a minute."""
        settings = self.judge.settings
        part = slots / settings.max_concurrency
        self.throttle.allow(slots, (settings.requests_per_minute or 0) * part)

    def stop(self) -> None:
        """Start no more calls. Those in flight are paid for, so they finish."""
        self.throttle.stop()

    def close(self) -> None:
        self.stop()
        self._threads.shutdown()
        self._connection.close()

    def _make(self, call: Call, outcomes: SimpleQueue[CallOutcome]) -> None:
        outcome = self._persist(call)
        if outcome is None:
            return
        if isinstance(outcome.result, CallError):
            self._weigh(call, outcome.result)
            outcomes.put(outcome)
            return
        self._failing.clear()
        request, reply = call.request, outcome.result
        vote = self.judge.vote(request.scheme, request.content, reply.text, reply.finish)
        again = not call.attempt and is_worth_repeating(vote)
        outcomes.put(replace(outcome, unreadable=vote.unreadable, is_last=not again))
        if again:
            self._make(replace(call, attempt=1), outcomes)

    def _persist(self, call: Call) -> CallOutcome | None:
        """Try until there is a reply, or no hope of one. None if stopped first."""
        tries, successes = 0, self.throttle.successes
        while outcome := self._try(call):
            error = outcome.result
            if not isinstance(error, CallError) or error.remedy not in WORTH_RETRYING:
                return outcome
            # While other calls get through, a rate limit only means that it was not our turn.
            tries += error.remedy is Remedy.RETRY or successes == self.throttle.successes
            successes = self.throttle.successes
            if tries >= (MAX_TRIES if successes else MAX_TRIES_BEFORE_ANY_SUCCESS):
                return outcome
            backoff = FIRST_WAIT_SECONDS * 2 ** min(tries - 1, MAX_DOUBLINGS)
            self.throttle.stopped.wait(
                max(error.wait or 0, backoff / 2) + random.random() * backoff / 2
            )
        return None

    def _try(self, call: Call) -> CallOutcome | None:
        began = self.throttle.enter()
        if began is None:
            return None
        error = None
        try:
            reply = self._connection.call(call.request, call.seed)
            return CallOutcome(call, reply, time.monotonic() - began)
        except CallError as raised:
            error = raised
            return CallOutcome(call, error, time.monotonic() - began)
        finally:
            self.throttle.leave(began, error)

    def _weigh(self, call: Call, error: CallError) -> None:
        """Pause the judge if the fault is not this item's alone."""
        if error.remedy is not Remedy.FAIL_ITEM:
            self._failing.add(call.request.request_hash)
        if (
            error.remedy is Remedy.PAUSE_JUDGE
            or len(self._failing) >= MAX_REQUESTS_FAILING_IN_A_ROW
        ):
            self.problem = self.problem or error.message
            self.stop()
