"""What a tool's result files hold, in one form for every tool."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import JsonValue

from blindcal.messages import Message

Grader = Literal["judge", "code", "person", "unknown"]
"""`unknown` where the tool does not record whether a judge or a person gave the grade."""


@dataclass(frozen=True, slots=True)
class Grade:
    """One judgement of one output. With neither a label nor a score, the grader failed."""

    metric: str
    grader: Grader
    by: str = ""
    """The model or the person, where the tool records it."""
    label: str | None = None
    """The tool's own verdict, such as pass or correct. A boolean is yes or no."""
    score: float | None = None
    threshold: float | None = None
    """Where the tool turned `score` into a `label` of pass or fail."""
    reason: str = ""
    question: str = ""
    """What the grader was asked, where that is recorded, such as a rubric."""

    @property
    def has_failed(self) -> bool:
        return self.label is None and self.score is None


@dataclass(frozen=True, slots=True)
class GradedOutput:
    """One thing that was graded. People see `shown`, so no grade or reason may ever be in it."""

    id: str
    """Unique among the files, and the same each time that they are read."""
    shown: Mapping[str, JsonValue]
    """Those of `input`, `context`, `reference` and `output` that it has, in this order.

    Each is text, except that a conversation is a list of OpenAI chat messages, and `context` is a
    list of passages. `output` is what was graded: where a whole conversation was, it is that.
    """
    grades: Sequence[Grade] = ()
    system: str = ""
    """The model, prompt or version that wrote it."""
    group: str = ""
    """Names its input. Repeats, and other systems' answers to that input, have the same group."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """The user's own short values, such as a topic. They stay hidden from people."""


LeftOut = Counter[Message]
"""By a `plural` message that takes `count`: how many things were left out for that reason."""


class Tool:
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    label_sets: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """Its own labels that belong together, beyond pass and fail or yes and no. The best is first.

    The first two of a set are always offered to people, and the others only if a grade has them.
    """
    questions: ClassVar[Mapping[str, Message]] = {}
    """By metric: what a built-in judge asks, unless it is given a rubric. Its name does not say."""

    def recognises(self, path: Path) -> bool:
        """Quickly, in little memory, and without raising. Also for a file that `read` refuses."""
        raise NotImplementedError

    def read(self, paths: Sequence[Path], left_out: LeftOut) -> Iterator[GradedOutput]:
        """One at a time. Raises InputError for an unknown version, damage or a missing file."""
        raise NotImplementedError
