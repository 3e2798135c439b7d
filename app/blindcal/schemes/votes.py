"""Votes, and the verdicts that they reduce to."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, Self, TypedDict, TypeVar

from blindcal.digest import digest

Choice = TypeVar("Choice", bound=Hashable)


@dataclass(frozen=True)
class Vote:
    """What one reply says: a label, an abstention, or why it cannot be read."""

    label: Any = None
    unreadable: str | None = None
    abstained: bool = False
    asked_again: bool = False
    """The first reply was unreadable, and this is from the second."""
    order: str = ""
    """How a pair was shown, `ab` or `ba`. The label names the answer, not the slot."""
    lost_quotes: int = 0
    """Quoted spans that are not in the text."""
    ambiguous_quotes: int = 0
    """Quoted spans that fit several places equally, and were put at the first."""
    score: float | None = None
    """From a judge that gives numbers."""
    probabilities: dict[str, float] | None = None
    """By label, from the log-probabilities of the reply."""


@dataclass(frozen=True)
class Rules:
    """What a reduction needs besides the votes."""

    seed: str
    orders: Collection[str] = ("",)
    """The orders in which this judge was shown pairs."""
    inconsistent: Literal["tie", "exclude"] = "tie"


class SpanCluster(TypedDict):
    start: int
    end: int
    label: str
    confidence: float


class VerdictDetail(TypedDict, total=False):
    """What is particular to the question's type: a pair's raw outcome, or clusters of spans."""

    outcome: str
    by_order: dict[str, str | None]
    clusters: list[SpanCluster]


@dataclass(frozen=True)
class Verdict:
    """A judge's votes on one item, reduced. Without a readable vote it has no label."""

    votes: list[Vote]
    label: Any = None
    confidence: float | None = None
    split: bool = False
    per_label_confidence: dict[str, float] = field(default_factory=dict)
    detail: VerdictDetail = field(default_factory=VerdictDetail)
    score: float | None = None
    """From a judge that gives numbers."""

    @property
    def is_inconsistent(self) -> bool:
        """The two orders of a pair gave different answers. Its label, if it has one, is a tie."""
        return self.detail.get("outcome") == "inconsistent"

    def cut_at(self, threshold: float, sides: tuple[str, str]) -> Self:
        """Labels the score and each vote. `sides` are the labels below and from the threshold."""

        def side(score: float | None) -> str | None:
            return None if score is None else sides[score >= threshold]

        votes = [replace(vote, label=side(vote.score)) for vote in self.votes]
        return replace(self, votes=votes, label=side(self.score))

    def to_json(self) -> dict[str, object]:
        distinct = {id(vote): vote for vote in self.votes}  # equal ones are mostly one object
        written = {place: _vote_to_json(vote) for place, vote in distinct.items()}
        stored = vars(self) | {"votes": [written[id(vote)] for vote in self.votes]}
        if self.score is None:
            del stored["score"]
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        rest = {name: value for name, value in stored.items() if name != "votes"}
        return cls(list(map(_stored_vote, stored["votes"])), **rest)


def _vote_to_json(vote: Vote) -> dict[str, object]:
    stored = {name: value for name, value in vars(vote).items() if value or name == "label"}
    return stored if vote.score is None else stored | {"score": vote.score}


def _stored_vote(stored: dict[str, Any]) -> Vote:
    """Most votes are alike, and a large run has millions, so equal ones are one object."""
    is_hashable = not (isinstance(stored["label"], list) or "probabilities" in stored)
    return (_shared_vote if is_hashable else Vote)(**stored)


_shared_vote = lru_cache(maxsize=4096)(Vote)


def most_common(choices: Iterable[Choice]) -> list[Choice]:
    """Every choice that shares the highest count."""
    counts = Counter(choices)
    highest = max(counts.values(), default=0)
    return [choice for choice, count in counts.items() if count == highest]


def break_tie(leaders: list[Choice], seed: str) -> Choice:
    """A repeatable coin toss that is independent of the order of labels or of replies."""
    if len(leaders) == 1:
        return leaders[0]
    return min(leaders, key=lambda leader: digest(seed, leader))


def carried(count: int, readable: int, seed: str) -> bool:
    """Whether most readable votes include something. Exactly half is a coin toss."""
    return 2 * count > readable or (2 * count == readable and break_tie([True, False], seed))
