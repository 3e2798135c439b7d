"""Which labels count. Rows are only ever added; this is the one place that reads their history."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.labelling.models import Label, Queue, SeatState

_HISTORY = (
    select(Label.item_id, Label.scheme_id, Label.rater, Label.value, Label.note, Label.seconds)
    .add_columns(Label.created_at, Label.skipped, Label.answered_at)
    .where(Label.scheme_id.in_(bindparam("schemes", expanding=True)))
    .where(Label.import_id.is_(None) | (Label.import_id == bindparam("import")))
    .order_by(Label.answered_at.nulls_first(), Label.id)
)
_OWN_HISTORY = _HISTORY.where(
    Label.item_id.in_(bindparam("items", expanding=True)), Label.rater == bindparam("rater")
)


class CurrentLabel(NamedTuple):
    """A person's newest word on a question. `saved_at` is since when that value has stood."""

    item_id: int
    scheme_id: int
    rater: str
    value: Any
    note: str
    seconds: float | None
    imported: bool
    saved_at: datetime
    skipped: bool = False
    answered_at: int = 0


def current_labels(
    session: Session, scheme_ids: Iterable[int], import_id: int | None
) -> list[CurrentLabel]:
    """Labels made here and in one import, in the order in which raters first labelled each item."""
    newest = newest_answers(session, scheme_ids, import_id)
    return [label for label in newest if label.value is not None]


def newest_answers(
    session: Session, scheme_ids: Iterable[int], import_id: int | None
) -> list[CurrentLabel]:
    """As `current_labels`, but with undos and skips, which have no value."""
    return _newest(session.execute(_HISTORY, {"schemes": list(scheme_ids), "import": import_id}))


def own_answers(
    session: Session, queue: Queue, rater: str, item_ids: list[int]
) -> list[CurrentLabel]:
    """One person's newest answers on a few items."""
    counted = {"schemes": queue.scheme_ids, "import": queue.import_id}
    return _newest(session.execute(_OWN_HISTORY, {**counted, "items": item_ids, "rater": rater}))


def _newest(rows: Iterable[Any]) -> list[CurrentLabel]:
    newest: dict[tuple[int, int, str], CurrentLabel] = {}
    labelled = set()
    for item_id, scheme_id, rater, value, note, seconds, saved_at, skipped, answered_at in rows:
        key = (item_id, scheme_id, rater)
        imported = answered_at is None
        before = newest.get(key)
        if value is not None and key not in labelled:
            labelled.add(key)
            newest.pop(key, None)  # An earlier skip earns no place in the order.
        elif before and before.value == value and not before.imported:
            seconds, saved_at = before.seconds, before.saved_at  # Only the note is new.
        newest[key] = CurrentLabel(
            *key, value, note, seconds, imported, saved_at, skipped, answered_at or 0
        )
    return list(newest.values())


def standing(answers: Collection[CurrentLabel], questions: int) -> SeatState:
    """What one person's newest answers on one item make of their seat."""
    if sum(answer.value is not None for answer in answers) == questions:
        return SeatState.DONE
    if answers and all(answer.skipped for answer in answers):
        return SeatState.SKIPPED
    return SeatState.HELD
