"""One place where a reply states an answer."""

from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple


class Weight(IntEnum):
    ASIDE = auto()
    """Probably about something else. It only contradicts a statement with the same cue."""
    MENTION = auto()
    """Gives no vote, but may be a change of mind, so it contradicts what came before."""
    WEAK = auto()
    """Gives the vote if nothing firmer follows."""
    WEAK_FINAL = auto()
    FIRM = auto()
    FINAL = auto()


class Form(Enum):
    CUED = auto()
    """`Verdict: pass`"""
    MARK = auto()
    """`[[A]]`, a tag or a JSON object"""
    SENTENCE = auto()
    """`Response A is better.`"""
    BARE = auto()
    """A label that is alone on its line, or opens the reply."""


class Statement(NamedTuple):
    answer: Any
    """None where what is stated is no valid answer, or is put in doubt."""
    weight: Weight
    form: Form
    start: int
    end: int
    cue: str = ""
    is_binding: bool = False
    """No later statement overrules it."""
    source: str = ""
    """For a JSON object, how it was written."""
