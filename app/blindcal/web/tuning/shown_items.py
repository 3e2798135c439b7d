"""Which of a version's errors the editor lists, and under which headings."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from blindcal.digest import digest
from blindcal.messages import Message

if TYPE_CHECKING:
    from blindcal.tuning.comparison import ComparedItem, State, VersionComparison

STATES = ("broken", "still_wrong", "fixed")
MOST_ON_A_PAGE, FEWEST_OF_A_KIND, MOST_OF_ONE_KIND = 50, 3, 500


@dataclass(frozen=True)
class Group:
    id: str
    question: str
    title: Message
    counts: "Counter[State]"
    total: int
    """Of the items that match the filter."""
    items: dict[str, "ComparedItem"]
    """Those that are listed, by the id of their card."""


def groups_of(found: "VersionComparison", question: str, state: str, kind: str) -> list[Group]:
    """A filter that names nothing is ignored. The group `kind` is listed at length."""
    names = [question] if question in found.questions else [*found.questions]
    kinds = [
        (name, title, some, matching)
        for name in names
        for title, some in found.questions[name].by_kind.items()
        if (matching := [each for each in some if state not in STATES or each.state == state])
    ]
    fits = sum(len(matching) for *_, matching in kinds) <= MOST_ON_A_PAGE
    share = MOST_ON_A_PAGE if fits else max(MOST_ON_A_PAGE // len(kinds), FEWEST_OF_A_KIND)
    groups = []
    for name, title, some, matching in kinds:
        own = _id("kind", name, title)
        listed = matching[: MOST_OF_ONE_KIND if own == kind else share]
        cards = {_id("item", name, each.key): each for each in listed}
        groups.append(Group(own, name, title, Counter(e.state for e in some), len(matching), cards))
    return groups


def _id(prefix: str, *names: str) -> str:
    return f"{prefix}-{digest(*names)[:12]}"
