"""A limit on the work spent on one part, as some texts make a parser very slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import thread_time


class OverBudgetError(Exception):
    """The text is then shown as it was typed."""


class TimeBudget:
    """In seconds of this thread's CPU time, so that a busy server shows the same page."""

    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._ends = 0.0

    @contextmanager
    def spending(self) -> Iterator[None]:
        self._ends = thread_time() + self._left
        try:
            self.check()
            yield
        finally:
            self._left = self._ends - thread_time()

    def check(self) -> None:
        if thread_time() >= self._ends:
            raise OverBudgetError
