"""Which labels count. Rows are only ever added; this is the one place that reads their history."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from blindcal.exposure.record import first_sightings, looks_at_results
from blindcal.labelling.models import AssignmentState, Label, Scope

_HISTORY = (
    select(Label.item_id, Label.scheme_id, Label.rater, Label.value, Label.note, Label.seconds)
    .add_columns(Label.created_at, Label.skipped, Label.answered_at)
    .where(Label.import_id.is_(None) | (Label.import_id == bindparam("import")))
    .order_by(Label.answered_at.nulls_first(), Label.id)
)
_ALL_HISTORY = _HISTORY.where(Label.scheme_id.in_(bindparam("schemes", expanding=True)))
_OWN_HISTORY = _HISTORY.where(Label.item_id == bindparam("item"), Label.rater == bindparam("rater"))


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
    carried: bool = False


class Timing(Enum):
    BLIND = auto()
    REVISED = auto()
    """Blind, though its author changed it afterwards."""
    UNBLINDED = auto()


def current_labels(session: Session, scope: Scope) -> list[CurrentLabel]:
    """In the order in which raters first labelled each item."""
    return [label for label in newest_answers(session, scope) if label.value is not None]


def newest_answers(session: Session, scope: Scope) -> list[CurrentLabel]:
    """As `current_labels`, but with undos and skips, which have no value."""
    return list(_newest(_history(session, scope), scope).values())


def own_answers(session: Session, scope: Scope, rater: str, item_id: int) -> list[CurrentLabel]:
    """One person's newest answers on one item."""
    own = {"item": item_id, "rater": rater, "import": scope.import_id}
    rows = session.connection().execute(_OWN_HISTORY, own)
    return list(_newest((row for row in rows if row.scheme_id in scope.counts_for), scope).values())


def answers_while_blind(
    session: Session, scope: Scope, study_id: int
) -> Iterator[tuple[CurrentLabel, Timing]]:
    """Each answer as it stood when its author stopped being blind on that item, if they did."""
    blind_until, looks = first_sightings(session, study_id), looks_at_results(session, study_id)

    def was_blind(row: Any) -> bool:
        until = blind_until.get((row.rater, row.item_id))
        return until is None or row.answered_at is None or row.created_at < until

    rows = _history(session, scope)
    newest = blind = _newest(rows, scope)
    if blind_until or looks:
        blind = _newest(filter(was_blind, _without_second_thoughts(rows, looks)), scope)
    for key, last in newest.items():
        before = blind.get(key)
        if before and before.value is not None:
            yield before, Timing.BLIND if before.value == last.value else Timing.REVISED
        else:
            yield last, Timing.BLIND if last.value is None else Timing.UNBLINDED


def history_with_status(
    session: Session, scope: Scope, study_id: int
) -> Iterator[tuple[CurrentLabel, str, str]]:
    """Every answer ever given, with what became of it and its blindness. Those that stand come
    first, in the order that decides a single rater's human label."""
    blind_until = first_sightings(session, study_id)
    standing_now = {
        label[:3]: (label, when) for label, when in answers_while_blind(session, scope, study_id)
    }

    def blindness(label: CurrentLabel) -> str:
        until = blind_until.get((label.rater, label.item_id))
        return (
            "imported"
            if label.imported
            else "unblinded"
            if until and label.saved_at >= until
            else "blind"
        )

    for label, when in standing_now.values():
        if label.value is not None:
            yield label, "unblinded" if when is Timing.UNBLINDED else "counts", blindness(label)
    for row in _history(session, scope):
        (label,) = _newest([row], scope).values()
        stands = standing_now[label[:3]][0]
        if label.value is None:
            yield label, "skipped" if label.skipped else "undone", blindness(label)
        elif label.answered_at > stands.answered_at:
            yield label, "revision", "unblinded"
        elif label.answered_at < stands.answered_at:
            yield label, "superseded", blindness(label)


def standing(answers: Collection[CurrentLabel], questions: int) -> AssignmentState:
    """What one person's newest answers on one item make of their assignment."""
    if sum(answer.value is not None for answer in answers) == questions:
        return AssignmentState.DONE
    if answers and all(answer.skipped for answer in answers):
        return AssignmentState.SKIPPED
    return AssignmentState.HELD


def _without_second_thoughts(
    rows: Iterable[Any], looks: Mapping[str, list[datetime]]
) -> Iterator[Any]:
    """Overall figures can betray the verdict on an item that they count, so a look fixes it."""
    given_at: dict[tuple[int, int, str], datetime] = {}
    for row in rows:
        key = (row.item_id, row.scheme_id, row.rater)
        since = given_at.get(key)
        if since and any(since <= at <= row.created_at for at in looks.get(row.rater, ())):
            continue
        if row.value is None or row.answered_at is None:
            given_at.pop(key, None)
        else:
            given_at[key] = row.created_at
        yield row


def _history(session: Session, scope: Scope) -> Any:
    counted = {"schemes": list(scope.counts_for), "import": scope.import_id}
    return session.connection().execute(_ALL_HISTORY, counted).all()


def _newest(rows: Iterable[Any], scope: Scope) -> dict[tuple[int, int, str], CurrentLabel]:
    newest: dict[tuple[int, int, str], CurrentLabel] = {}
    labelled, counts_for = set(), scope.counts_for
    for item_id, wording, rater, value, note, seconds, saved_at, skipped, answered_at in rows:
        key = (item_id, counts_for[wording], rater)
        imported, carried = answered_at is None, wording != key[1]
        before = newest.get(key)
        if value is not None and key not in labelled:
            labelled.add(key)
            newest.pop(key, None)  # An earlier skip earns no place in the order.
        elif before and before.value == value and not before.imported:
            seconds, saved_at = before.seconds, before.saved_at  # Only the note is new.
        newest[key] = CurrentLabel(
            *key, value, note, seconds, imported, saved_at, skipped, answered_at or 0, carried
        )
    return newest
