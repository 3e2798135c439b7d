"""How many of a judge's calls this process may have in flight, and how soon the next may start."""

import math
import threading
import time

from blindcal.judges.faults import CallError, Remedy

OPENING_CALLS = 4
"""In flight until one succeeds, so that a bad key costs only a few."""
MIN_GROWTH = 0.1


class Throttle:
    """The window halves when the server is at its limit, and grows back with each success."""

    def __init__(self) -> None:
        self.in_flight = 0
        self.successes = 0
        self.stopped = threading.Event()
        self._slots = 0
        self._interval = 0.0
        self._window = math.inf
        self.last_began = -math.inf
        self._halved_at = self._not_before = self._asked_to_wait_until = -math.inf
        self._changed = threading.Condition()
        self._front_of_line = threading.Lock()  # so that a change wakes one thread, not all

    @property
    def limit(self) -> int:
        window = self._window if self.successes else min(self._window, OPENING_CALLS)
        return int(min(self._slots, window))

    @property
    def seconds_to_wait(self) -> float:
        """What is left of the wait that the server asked for."""
        return max(self._asked_to_wait_until - time.monotonic(), 0)

    def allow(self, slots: int, per_minute: float = 0) -> None:
        with self._changed:
            self._slots = slots
            self._interval = 60 / per_minute if per_minute else 0
            self._changed.notify()

    def stop(self) -> None:
        with self._changed:
            self.stopped.set()
            self._changed.notify()

    def enter(self) -> float | None:
        """Wait for a turn, and return when it began. None once stopped."""
        with self._front_of_line, self._changed:
            while not self.stopped.is_set():
                now = time.monotonic()
                if self.in_flight >= self.limit:
                    self._changed.wait()
                elif now < self._not_before:
                    self._changed.wait(self._not_before - now)
                else:
                    self.in_flight += 1
                    self.last_began = now
                    self._not_before = now + self._interval
                    return now
        return None

    def leave(self, began: float, error: CallError | None) -> None:
        with self._changed:
            if error is None:
                self.successes += 1
                self._window += max(1 / self._window, MIN_GROWTH)
            elif error.remedy is Remedy.PAUSE_JUDGE:
                self.stopped.set()
            elif error.remedy is Remedy.SLOW_DOWN:
                now = time.monotonic()
                self._asked_to_wait_until = max(self._asked_to_wait_until, now + (error.wait or 0))
                self._not_before = max(self._not_before, self._asked_to_wait_until)
                if began > self._halved_at:  # calls that were already in flight tell nothing new
                    self._window = max(min(self._window, self._slots) / 2, 1)
                    self._halved_at = now
            self.in_flight -= 1
            self._changed.notify()
