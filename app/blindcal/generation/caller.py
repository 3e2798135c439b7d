"""Makes one judge's calls concurrently, retrying those that can succeed."""

import math
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from queue import SimpleQueue

from blindcal.generation.reading import UnreadableStreaks
from blindcal.generation.throttle import Throttle
from blindcal.items.images import ReadImage
from blindcal.judges.base import LiveJudge
from blindcal.judges.calls import Completion, JudgeRequest
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.files import no_images
from blindcal.judges.keyring import Keyring
from blindcal.judges.votes import is_worth_repeating
from blindcal.messages import Message

MAX_TRIES = 8
MAX_TRIES_BEFORE_ANY_SUCCESS = 4
FIRST_WAIT_SECONDS = 0.5
MAX_DOUBLINGS = 4
RATE_LIMIT_SECONDS = 65
"""Most limits last a minute, so a call is not given up for one sooner."""
MAX_REQUESTS_FAILING_IN_A_ROW = 5
WORTH_RETRYING = (Remedy.RETRY, Remedy.SLOW_DOWN)
GRACE_SECONDS = 3.0
"""How long a stop waits for the calls in flight. They are paid for, so their replies are wanted."""
OVERDUE = 2
"""A call is taken to hang once it has lasted this many times as long as the slowest reply."""


@dataclass(frozen=True, slots=True)
class Call:
    request: JudgeRequest
    sample: int
    attempt: int

    @property
    def seed(self) -> int:
        return self.request.seed(self.sample, self.attempt)


@dataclass(frozen=True, slots=True)
class CallOutcome:
    call: Call
    result: Completion | CallError
    seconds: float
    unreadable: str | None = None
    is_last: bool = True


class Submission:
    """Calls that were handed over together, and what has come of them so far."""

    def __init__(self, calls: int) -> None:
        self.outcomes: SimpleQueue[CallOutcome] = SimpleQueue()
        self.bugs: list[Exception] = []
        self.over = threading.Event()
        self._left = calls
        self._counting = threading.Lock()
        if not calls:
            self.over.set()

    def take(self) -> list[CallOutcome]:
        return [self.outcomes.get() for _ in range(self.outcomes.qsize())]

    def count_one(self) -> None:
        with self._counting:
            self._left -= 1
            if not self._left:
                self.over.set()


class Caller:
    """Shared by all of a job's batches in this process, so its threads never run out of work.

    They are daemons, unlike an executor's, so that a call that hangs can be left behind.
    """

    def __init__(
        self,
        judge: LiveJudge,
        keyring: Keyring,
        read_image: ReadImage = no_images,
        *,
        must_be_readable: bool,
        may_try: Callable[[], bool] = lambda: True,
    ) -> None:
        """`may_try` is asked before every try, retries included. A no pauses the caller."""
        self._may_try = may_try
        self.judge = judge
        self.problem: Message | None = None
        self.last_fault: Message | None = None
        """Why the latest try failed, if it did."""
        self.throttle = Throttle()
        self._connection = judge.connect(keyring, read_image)
        self._work: SimpleQueue[tuple[Call, Submission] | None] = SimpleQueue()
        self._submissions: list[Submission] = []
        self._threads = 0
        self._failing: set[str] = set()
        self._unreadable = UnreadableStreaks() if must_be_readable else None
        self._slowest = 0.0
        self._cut_off_at = math.inf
        self._lock = threading.Lock()

    @property
    def has_work(self) -> bool:
        return not all(each.over.is_set() for each in self._submissions)

    @property
    def is_cut_off(self) -> bool:
        """Whether the calls still in flight are no longer waited for."""
        return time.monotonic() >= self._cut_off_at

    def submit(self, calls: Sequence[Call]) -> Submission:
        submission = Submission(len(calls))
        with self._lock:
            unfinished = [each for each in self._submissions if not each.over.is_set()]
            self._submissions = [*unfinished, submission]
            more = min(len(calls), self.judge.settings.max_concurrency - self._threads)
            self._threads += more
        for call in calls:
            self._work.put((call, submission))
        self._start_threads(more)
        return submission

    def allow(self, slots: int) -> None:
        """Use this many of the judge's slots, and the same part of its requests a minute."""
        settings = self.judge.settings
        part = slots / settings.max_concurrency
        self.throttle.allow(slots, (settings.requests_per_minute or 0) * part)

    def pause(self) -> None:
        """Start no more calls. Wait for those in flight until they seem to hang."""
        self.throttle.stop()
        overdue_at = self.throttle.last_began + OVERDUE * self._slowest
        self._cut_off_by(max(overdue_at, time.monotonic() + GRACE_SECONDS))

    def stop(self) -> None:
        """Start no more calls. Something waits for their end, so those in flight get a moment."""
        self.throttle.stop()
        self._cut_off_by(time.monotonic() + GRACE_SECONDS)

    def close(self) -> None:
        self.throttle.stop()
        self._cut_off_by(time.monotonic())
        for _ in range(self._threads):
            self._work.put(None)
        self._connection.close()

    def _cut_off_by(self, moment: float) -> None:
        with self._lock:
            self._cut_off_at = min(self._cut_off_at, moment)

    def _start_threads(self, count: int) -> None:
        """Each starts the next, so that the first calls do not wait for the last thread."""
        if count:
            threading.Thread(target=self._serve, args=[count - 1], name="call", daemon=True).start()

    def _serve(self, more_threads: int) -> None:
        self._start_threads(more_threads)
        while work := self._work.get():
            call, submission = work
            try:
                self._make(call, submission.outcomes)
            except Exception as bug:  # noqa: BLE001 (its batch raises it)
                submission.bugs.append(bug)
            submission.count_one()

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
        if (
            self._unreadable
            and not again
            and (problem := self._unreadable.problem_after(request, vote))
        ):
            self._halt(problem)
        outcomes.put(replace(outcome, unreadable=vote.unreadable, is_last=not again))
        if again:
            self._make(replace(call, attempt=1), outcomes)

    def _persist(self, call: Call) -> CallOutcome | None:
        """Try until there is a reply, or retrying cannot help. None if stopped first."""
        tries, waited, successes = 0, 0.0, self.throttle.successes
        while outcome := self._try(call):
            error = outcome.result
            if not isinstance(error, CallError) or error.remedy not in WORTH_RETRYING:
                return outcome
            # While other calls succeed, a rate limit only means that it was not our turn.
            is_stuck = successes == self.throttle.successes
            tries += error.remedy is Remedy.RETRY or is_stuck
            successes, waited = self.throttle.successes, waited if is_stuck else 0
            may_lift = error.remedy is Remedy.SLOW_DOWN and waited < RATE_LIMIT_SECONDS
            if tries >= (MAX_TRIES if successes else MAX_TRIES_BEFORE_ANY_SUCCESS) and not may_lift:
                return outcome
            backoff = FIRST_WAIT_SECONDS * 2 ** min(tries - 1, MAX_DOUBLINGS)
            wait = max(error.wait or 0, backoff / 2) + random.random() * backoff / 2
            self.throttle.stopped.wait(wait)
            waited += wait
        return None

    def _try(self, call: Call) -> CallOutcome | None:
        began = self.throttle.enter()
        if began is None:
            return None
        error = None
        try:
            if not self._may_try():
                self.pause()
                return None
            reply = self._connection.call(call.request, call.seed)
            seconds, self.last_fault = time.monotonic() - began, None
            self._slowest = max(self._slowest, seconds)
            return CallOutcome(call, reply, seconds)
        except CallError as raised:
            error, self.last_fault = raised, raised.message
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
            self._halt(error.message)

    def _halt(self, problem: Message) -> None:
        self.problem = self.problem or problem
        self.pause()
