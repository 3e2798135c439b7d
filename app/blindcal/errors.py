"""Failures that a user can fix. Their messages name the cause and the fix."""

from collections.abc import Sequence

from blindcal.messages import Message, message, verbatim

MAX_LISTED_PROBLEMS = 15


class BlindcalError(Exception):
    """The work could not be finished."""

    @property
    def message(self) -> Message:
        return Message.from_json(self.args[0])


class InputError(BlindcalError):
    """A config, file or request is wrong."""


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
