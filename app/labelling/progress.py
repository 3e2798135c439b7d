"""How far labelling has come, counted from the labels themselves."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.labelling.labels import CurrentLabel, current_labels


@dataclass(frozen=True)
class Progress:
    items: int
    wanted: int
    """Seats: items times the raters wanted on each."""
    done: int
    """Seats filled. Labels beyond those wanted on an item fill none."""
    labels: int
    finished_items: set[int]
    by_rater: dict[str, int]
    """Items on which each person has a label."""

    @property
    def complete(self) -> bool:
        return self.done == self.wanted


def progress(
    session: Session,
    item_ids: Iterable[int],
    scheme_ids: Collection[int],
    import_id: int | None,
    raters_wanted: int,
) -> Progress:
    items = set(item_ids)
    labels = [
        label for label in current_labels(session, scheme_ids, import_id) if label.item_id in items
    ]
    filled = seats_filled(labels, scheme_ids, raters_wanted)
    visits = dict.fromkeys((label.rater, label.item_id) for label in labels)
    return Progress(
        items=len(items),
        wanted=len(items) * raters_wanted,
        done=filled.total(),
        labels=len(labels),
        finished_items={item_id for item_id, seats in filled.items() if seats == raters_wanted},
        by_rater=dict(Counter(rater for rater, _ in visits)),
    )


def seats_filled(
    labels: Iterable[CurrentLabel], scheme_ids: Collection[int], raters_wanted: int
) -> Counter[int]:
    """By item. An item is as far along as its least answered question."""
    given = Counter((label.item_id, label.scheme_id) for label in labels if label.value is not None)
    return Counter(
        {
            item_id: min(raters_wanted, *(given[item_id, scheme_id] for scheme_id in scheme_ids))
            for item_id, _ in given
        }
    )
