"""Failures that a user can mend. Their messages name the cause and the fix."""

from collections.abc import Sequence

MAX_LISTED_PROBLEMS = 15


class BlindcalError(Exception):
    """The work could not be finished."""


class InputError(BlindcalError):
    """A config, file or request is wrong."""


def listing(heading: str, problems: Sequence[str]) -> InputError:
    """One error for many problems, so that they can all be mended in one pass."""
    lines = [heading, *(f"  - {problem}" for problem in problems[:MAX_LISTED_PROBLEMS])]
    if len(problems) > MAX_LISTED_PROBLEMS:
        lines.append(f"  … and {len(problems) - MAX_LISTED_PROBLEMS:,} more.")
    return InputError("\n".join(lines))
