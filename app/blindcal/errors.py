"""Failures that a user can fix. Their messages name the cause and the fix."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from blindcal.messages import Message, message, verbatim

MAX_LISTED_PROBLEMS = 15
NOT_WRITTEN = message(
    "file_not_written",
    "{path} could not be written: {cause}. Nothing is lost. "
    "Make room on that disk, check its permissions or choose another folder, then try again.",
)
CANNOT_READ = message("file_unreadable", "Cannot read {path}: {cause}.")
CAUSES: dict[int | None, Message] = {
    errno.EACCES: message("os_permission_denied", "Permission denied"),
    errno.EISDIR: message("os_is_a_folder", "Is a directory"),
    errno.ENOENT: message("os_no_such_file", "No such file or directory"),
    errno.ENOSPC: message("os_disk_full", "No space left on device"),
    errno.EROFS: message("os_read_only", "Read-only file system"),
}


class BlindcalError(Exception):
    """The work could not be finished."""

    @property
    def message(self) -> Message:
        return Message.from_json(self.args[0])


class InputError(BlindcalError):
    """A config, file or request is wrong."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """The system's error for a full disk names no place, and others name a temporary file."""
    try:
        yield
    except OSError as error:
        raise BlindcalError(NOT_WRITTEN(path=str(path), cause=cause_of(error))) from None


@contextmanager
def reading_from(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(CANNOT_READ(path=str(path), cause=cause_of(error))) from None


def cause_of(error: OSError) -> Message:
    """The system says it in English, so the common causes have messages."""
    return CAUSES.get(error.errno) or verbatim(error.strerror or str(error))


def reason_of(error: ValueError) -> Message:
    """The message that it was raised with, or else a library's own words."""
    given = error.args[0] if error.args else None
    return given if isinstance(given, Message) else verbatim(str(error))


def listing(heading: Message, problems: Sequence[Message]) -> InputError:
    """One error for many problems, so that they can all be fixed in one pass."""
    lines = [
        message("listed_problem", "  - {problem}", problem=problem)
        for problem in problems[:MAX_LISTED_PROBLEMS]
    ]
    if (more := len(problems) - MAX_LISTED_PROBLEMS) > 0:
        lines.append(message("more_problems", "  … and {count:,} more.", count=more))
    return InputError(
        message("problem_list", "{heading}\n{problems:lines}", heading=heading, problems=lines)
    )
