"""Votes, and the verdicts that they reduce to."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from app.digest import digest

Choice = TypeVar("Choice", bound=Hashable)


@dataclass(frozen=True)
class Vote:
    """What one reply says: a label, or why it gives none."""

    label: Any = None
    unreadable: str | None = None


@dataclass(frozen=True)
class Verdict:
    """A judge's votes on one item, reduced. Without a readable vote it has no label."""

    votes: list[Vote]
    label: Any = None
    confidence: float | None = None
    split: bool = False
    per_label_confidence: dict[str, float] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"votes": [vars(vote) for vote in self.votes]}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        rest = {name: value for name, value in stored.items() if name != "votes"}
        return cls([Vote(**vote) for vote in stored["votes"]], **rest)


def most_common(choices: Iterable[Choice]) -> list[Choice]:
    """Every choice that shares the highest count."""
    counts = Counter(choices)
    highest = max(counts.values(), default=0)
    return [choice for choice, count in counts.items() if count == highest]


def break_tie(leaders: list[Choice], seed: str) -> Choice:
    """A repeatable coin toss that owes nothing to the order of labels or of replies."""
    if len(leaders) == 1:
        return leaders[0]
    return min(leaders, key=lambda leader: digest(seed, leader))
