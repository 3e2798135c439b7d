"""How work tells its caller what it is doing."""

import logging
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, nullcontext

from blindcal.generation.progress import JudgeProgress

log = logging.getLogger("blindcal")


class Observer:
    """Writes to the `blindcal` logger. The commands have their own, which draws progress bars."""

    actor = "Python"
    """Who the study's history says did the work."""

    def note(self, text: str) -> None:
        """What was understood of the user's files."""
        log.info("%s", text)

    def aside(self, text: str) -> None:
        """Something that the user may not expect, but which is no problem in itself."""
        log.warning("%s", text)

    def warn(self, text: str) -> None:
        log.warning("%s", text)

    def working(self, what: str) -> AbstractContextManager[object]:
        return nullcontext()

    def watch(self, updates: Generator[list[JudgeProgress]]) -> None:
        """Consume the judges' progress until their calls end."""
        judges: list[JudgeProgress] = []
        with closing(updates):
            for latest in updates:
                judges = latest
        for judge in judges:
            for warning in judge.warnings:
                self.warn(f"{judge.job.name}: {warning}")
