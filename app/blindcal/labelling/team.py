"""How each person is getting on. It gives no label away, so an admin who labels may see it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from statistics import fmean, median

from blindcal.labelling.labels import CurrentLabel
from blindcal.messages import message
from blindcal.schemes.base import Scheme

AGREEMENT_STEP = 10
"""A figure that moved with every item would tell a person how others had labelled it."""
REASON_HIDDEN = message(
    "skip_reason_hidden", "Hidden, as the item is held out or you could still label it"
)


@dataclass(frozen=True)
class Effort:
    labelled: int
    skipped: int
    median_seconds: float | None
    last_at: datetime | None
    """None for a rater whose labels were all imported."""


def efforts(answers: Iterable[CurrentLabel]) -> dict[str, Effort]:
    by_rater = defaultdict(list)
    for answer in answers:
        by_rater[answer.rater].append(answer)
    return {rater: _effort(own) for rater, own in sorted(by_rater.items())}


def skip_reasons(answers: Iterable[CurrentLabel], shown: Collection[int]) -> Counter[str]:
    """A reason can hint at a label, so those on other items than `shown` are only counted."""
    notes = {(each.item_id, each.rater): each.note.strip() for each in answers if each.skipped}
    return Counter(
        REASON_HIDDEN if note and item_id not in shown else note
        for (item_id, _), note in notes.items()
    )


def early_agreement(
    answers: Iterable[CurrentLabel], scheme: Scheme, finished: Collection[int]
) -> list[float]:
    """How well people agree on each item, for the earliest finished items, in whole steps."""
    by_item = defaultdict(list)
    for answer in answers:
        if answer.value is not None and answer.item_id in finished:
            by_item[answer.item_id].append(answer)
    shared = [labels for labels in by_item.values() if len(labels) > 1]
    shared.sort(key=lambda labels: max(label.saved_at for label in labels))
    return [
        fmean(scheme.credit(first.value, second.value) for first, second in combinations(labels, 2))
        for labels in shared[: len(shared) - len(shared) % AGREEMENT_STEP]
    ]


def _effort(answers: list[CurrentLabel]) -> Effort:
    seconds: Mapping[int, list[float]] = defaultdict(list)
    labels = [answer for answer in answers if answer.value is not None]
    for label in labels:
        if label.seconds is not None:
            seconds[label.item_id].append(label.seconds)
    return Effort(
        labelled=len({label.item_id for label in labels}),
        skipped=len({answer.item_id for answer in answers if answer.skipped}),
        median_seconds=median(map(sum, seconds.values())) if seconds else None,
        last_at=max((each.saved_at for each in answers if not each.imported), default=None),
    )
