"""How work tells its caller what it is doing."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from typing import TYPE_CHECKING

from blindcal.library.wording import in_python

if TYPE_CHECKING:  # an audit loads no database code
    from blindcal.generation.progress import JudgeProgress

REMINDER_SECONDS = 60

log = logging.getLogger("blindcal")


class StallNews:
    """Each judge's stall when it begins, and again every minute that it lasts."""

    def __init__(self) -> None:
        self._due: dict[tuple[int, str], float] = {}

    def among(self, judges: list["JudgeProgress"]) -> Iterator[str]:
        for judge in judges:
            if judge.stall and time.monotonic() >= self._due.get(
                key := (judge.job.id, judge.stall.code), 0
            ):
                self._due[key] = time.monotonic() + REMINDER_SECONDS
                yield f"{judge.job.name}: {judge.stall}"


class Observer:
    """Writes to the `blindcal` logger. The commands have their own, which draws progress bars."""

    actor = "Python"
    """Who the study's history says did the work."""

    def note(self, text: str) -> None:
        """What was understood of the user's files."""
        log.info("%s", in_python(text))

    def aside(self, text: str) -> None:
        """Something that the user may not expect, but which is no problem in itself."""
        log.warning("%s", in_python(text))

    def warn(self, text: str) -> None:
        log.warning("%s", in_python(text))

    def working(self, what: str) -> AbstractContextManager[object]:
        return nullcontext()

    def watch(self, updates: Generator[list["JudgeProgress"]]) -> None:
        """Consume the judges' progress until their calls end."""
        judges: list[JudgeProgress] = []
        stalls = StallNews()
        with closing(updates):
            for judges in updates:
                for line in stalls.among(judges):
                    self.warn(line)
        for judge in judges:
            for warning in judge.warnings:
                self.warn(f"{judge.job.name}: {warning}")
