"""Why a call got no reply, and what to do about it.

A fault's message is stored, so it must be declared at the top of its module.
"""

from dataclasses import dataclass
from enum import Enum, auto

from blindcal.messages import Message


class Remedy(Enum):
    RETRY = auto()
    SLOW_DOWN = auto()
    """Retry, with fewer calls in flight."""
    FAIL_ITEM = auto()
    """The item is the cause, so the other items are not in doubt."""
    GIVE_UP = auto()
    """The cause is unknown. If it strikes item after item, the judge is paused."""
    PAUSE_JUDGE = auto()


class Fallback(Enum):
    """Another way to ask, which a server that rejected the usual one may accept."""

    NO_SCHEMA = auto()
    NO_SEED = auto()
    NEWER_LIMIT_NAME = auto()
    LOWER_DEFAULT_LIMIT = auto()
    THINKING_BUDGET = auto()
    FEWER_LOGPROBS = auto()


@dataclass(eq=False)
class CallError(Exception):
    remedy: Remedy
    message: Message
    wait: float | None = None
    """The seconds that the server asked us to wait."""
    fallback: Fallback | None = None
    """To try before the remedy."""

    def __str__(self) -> str:
        return str(self.message)
