"""Where a judge errs, by kind of item."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from blindcal.analysis.base import Finding
from blindcal.analysis.evidence import ItemFacts
from blindcal.analysis.question import Comparison, Question
from blindcal.messages import Message, message, verbatim
from blindcal.stats.figure import Figure
from blindcal.stats.means import mean_score

MOST_SLICES = 20
OTHERS = "(all others)"
BY_UNANIMITY = message("breakdown_by_unanimity", "The raters were")


class Grouping(NamedTuple):
    kind: str
    title: Message
    values: list[str]
    """The group of each compared item."""


class Breakdown(Finding):
    kind: str
    by: Message
    accuracy: dict[str, Figure]


def break_down(comparison: Comparison, groupings: Iterable[Grouping]) -> list[Breakdown]:
    breakdowns = []
    for kind, title, values in groupings:
        sizes = Counter(values)
        largest = sorted(sizes, key=lambda value: (-sizes[value], value))[:MOST_SLICES]
        named = np.array([value if value in largest else OTHERS for value in values], object)
        parts = {
            value: mean_score(comparison.credit[named == value], comparison.design[named == value])
            for value in [*sorted(largest), OTHERS]
            if value in named
        }
        breakdowns.append(Breakdown(kind=kind, by=title, accuracy=parts))
    return breakdowns


def slice_of(item: ItemFacts, column: str) -> str:
    return item.fields[column] or "(empty)"


def slices_of(question: Question, item: ItemFacts) -> dict[str, str]:
    return {key: slice_of(item, key) for key in question.settings.item_properties.slice_keys}


def common_groupings(question: Question, keys: list[str]) -> Iterator[Grouping]:
    items = [question.items[key] for key in keys]
    for field in question.settings.item_properties.slice_keys:
        yield Grouping("slice", verbatim(field), [slice_of(item, field) for item in items])
    if any(len(question.answers[key]) > 1 for key in keys):
        yield Grouping("people", BY_UNANIMITY, [question.once(_unanimity, key) for key in keys])


def _unanimity(question: Question, key: str) -> str:
    first, *others = question.answers[key]
    if not others:
        return "one person"
    agree = all(question.scheme.credit(first.value, other.value) == 1 for other in others)
    return "unanimous" if agree else "split"
