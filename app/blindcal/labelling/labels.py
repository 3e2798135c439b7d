"""Which labels count. Rows are only ever added; this is the one place that reads their history."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from blindcal.db.prepared import Prepared
from blindcal.exposure.record import blind_until, first_sightings, looks_at_results
from blindcal.labelling.models import Adjudication, AssignmentState, Label, Scope
from blindcal.messages import message
from blindcal.studies.models import SchemeVersion

FEW_ITEMS = 2_000

_HISTORY = (
    select(Label.item_id, Label.scheme_id, Label.rater, Label.value, Label.note, Label.seconds)
    .add_columns(Label.created_at, Label.skipped, Label.answered_at)
    .where(Label.import_id.is_(None) | (Label.import_id == bindparam("import")))
    .order_by(Label.answered_at.nulls_first(), Label.id)
)
_ALL_HISTORY = _HISTORY.where(Label.scheme_id.in_(bindparam("schemes", expanding=True)))
_SOME_HISTORY = _HISTORY.where(Label.item_id.in_(bindparam("items", expanding=True)))
_OWN_HISTORY = Prepared(
    _HISTORY.where(Label.item_id == bindparam("item"), Label.rater == bindparam("rater"))
)
SET_ASIDE = message("adjudication_set_aside", "An adjudicated label that no longer counts")
NOT_BLIND = message("adjudication_not_blind", "Adjudicated after seeing a judge’s answer")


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


Timed = tuple[CurrentLabel, Timing]


class Visit(NamedTuple):
    """What one person's answers on one item make of their assignment."""

    state: AssignmentState
    counts: bool


class Adjudicated(NamedTuple):
    adjudication: Adjudication
    stands: bool
    """False once the labels that it settled have changed. It then goes back for review."""


@dataclass(frozen=True)
class History:
    """Rows of labels, and when their authors stopped being blind."""

    scope: Scope
    rows: Sequence[Any]
    blind_until: Mapping[tuple[str, int], datetime | None]
    looks: Mapping[str, list[datetime]]

    def while_blind(self) -> Iterator[Timed]:
        """Each answer as it stood when its author stopped being blind on that item, if they did."""
        newest = blind = _newest(self.rows, self.scope)
        if any(self.blind_until.values()) or any(self.looks.values()):
            first_thoughts = _without_second_thoughts(self.rows, self.looks)
            blind = _newest(filter(self._was_blind, first_thoughts), self.scope)
        for key, last in newest.items():
            before = blind.get(key)
            if before and before.value is not None:
                yield before, Timing.BLIND if before.value == last.value else Timing.REVISED
            else:
                yield last, Timing.BLIND if last.value is None else Timing.UNBLINDED

    def _was_blind(self, row: Any) -> bool:
        until = self.blind_until.get((row.rater, row.item_id))
        return until is None or row.answered_at is None or row.created_at < until


def current_labels(session: Session, scope: Scope) -> list[CurrentLabel]:
    """In the order in which raters first labelled each item."""
    newest = _newest(_rows(session, scope), scope).values()
    return [label for label in newest if label.value is not None]


def own_answers(session: Session, scope: Scope, rater: str, item_id: int) -> list[CurrentLabel]:
    """One person's newest answers on one item, with undos and skips, which have no value."""
    return list(_newest(_own_rows(session, scope, rater, item_id), scope).values())


def answers_while_blind(
    session: Session, scope: Scope, study_id: int, needed: Collection[int] | None = None
) -> Iterator[Timed]:
    """On the `needed` items at least. Naming a few saves reading the whole study's labels."""
    few = list(needed) if needed is not None and len(needed) <= FEW_ITEMS else None
    return _history(session, scope, study_id, few).while_blind()


def own_answers_while_blind(
    session: Session, scope: Scope, study_id: int, rater: str, item_id: int
) -> list[Timed]:
    rows = _own_rows(session, scope, rater, item_id)
    until = {(rater, item_id): blind_until(session, rater, item_id)}
    looks = {rater: looks_at_results(session, study_id, rater)} if len(rows) > 1 else {}
    return list(History(scope, rows, until, looks).while_blind())


def counted(answers: Iterable[Timed]) -> list[CurrentLabel]:
    """The labels that a report uses."""
    return [each for each, when in answers if each.value is not None and when != Timing.UNBLINDED]


def newest_adjudications(
    session: Session,
    scope: Scope,
    among: Callable[[Adjudication], bool] = lambda each: each.is_blind,
) -> dict[tuple[int, int], Adjudicated]:
    """By item and question."""
    counts_for, made = scope.counts_for, filter(among, _adjudications(session, scope))
    newest = {(each.item_id, counts_for[each.scheme_id]): each for each in made}
    if not newest:
        return {}
    history, rows = _history(session, scope, study_of(session, scope)), defaultdict(list)
    for row in history.rows:
        rows[row.item_id, counts_for[row.scheme_id]].append(row)
    return {
        key: Adjudicated(each, _still_stands(each, replace(history, rows=rows[key])))
        for key, each in newest.items()
    }


def study_of(session: Session, scope: Scope) -> int:
    return session.scalars(select(SchemeVersion.study_id).filter_by(id=scope.scheme_ids[0])).one()


def history_with_status(
    session: Session, scope: Scope, study_id: int
) -> Iterator[tuple[CurrentLabel, str, str]]:
    """Every answer ever given, with what became of it and its blindness. Those that stand come
    first, in the order that decides a single rater's human label."""
    history = _history(session, scope, study_id)
    standing_now = {label[:3]: (label, when) for label, when in history.while_blind()}

    def blindness(label: CurrentLabel) -> str:
        until = history.blind_until.get((label.rater, label.item_id))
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
    for row in history.rows:
        (label,) = _newest([row], scope).values()
        stands = standing_now[label[:3]][0]
        if label.value is None:
            yield label, "skipped" if label.skipped else "undone", blindness(label)
        elif label.answered_at > stands.answered_at:
            yield label, "revision", "unblinded"
        elif label.answered_at < stands.answered_at:
            yield label, "superseded", blindness(label)
    yield from _adjudications_set_aside(session, scope)


def visit_of(answers: Collection[Timed], questions: int) -> Visit:
    counts = all(when != Timing.UNBLINDED for _, when in answers)
    if sum(answer.value is not None for answer, _ in answers) == questions:
        return Visit(AssignmentState.DONE, counts)
    if answers and all(answer.skipped for answer, _ in answers):
        return Visit(AssignmentState.SKIPPED, counts)
    return Visit(AssignmentState.HELD, counts)


def _adjudications(session: Session, scope: Scope) -> Sequence[Adjudication]:
    """The oldest first."""
    made = select(Adjudication).where(
        Adjudication.scheme_id.in_(scope.counts_for),
        Adjudication.import_id.is_(None) | (Adjudication.import_id == scope.import_id),
    )
    return session.scalars(
        made.order_by(Adjudication.import_id.nulls_last(), Adjudication.id)
    ).all()


def _still_stands(adjudication: Adjudication, history: History) -> bool:
    """Not if a label that it settled has changed, or if later labels leave nothing to settle."""
    earlier = [row for row in history.rows if row.created_at <= adjudication.created_at]
    then, now = (
        {label.rater: label.value for label in counted(each.while_blind())}
        for each in (replace(history, rows=earlier), history)
    )
    if any(now.get(rater) != value for rater, value in then.items()):
        return False
    return then == now or differ(list(now.values()))


def differ(values: Sequence[Any]) -> bool:
    return any(value != values[0] for value in values)


def _adjudications_set_aside(
    session: Session, scope: Scope
) -> Iterator[tuple[CurrentLabel, str, str]]:
    newest = newest_adjudications(session, scope).values()
    standing = {each.adjudication.id for each in newest if each.stands}
    for each in _adjudications(session, scope):
        if each.id not in standing:
            key = (each.item_id, scope.counts_for[each.scheme_id], each.adjudicator)
            imported = each.import_id is not None
            label = CurrentLabel(*key, each.value, SET_ASIDE, None, imported, each.created_at)
            if each.is_blind:
                yield label, "superseded", "imported" if imported else "blind"
            else:
                yield label._replace(note=NOT_BLIND), "revision", "unblinded"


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


def _history(
    session: Session, scope: Scope, study_id: int, item_ids: list[int] | None = None
) -> History:
    if item_ids is None:
        rows = _rows(session, scope)
        labelled = select(Label.item_id).where(Label.scheme_id.in_(scope.counts_for))
    else:
        found = session.connection().execute(
            _SOME_HISTORY, {"items": item_ids, "import": scope.import_id}
        )
        wordings = scope.counts_for
        rows = [row for row in found if row.scheme_id in wordings]
        labelled = select(Label.item_id).where(Label.item_id.in_(item_ids))
    raters = {row.rater for row in rows if row.answered_at is not None}
    looks = {rater: looks_at_results(session, study_id, rater) for rater in raters}
    return History(scope, rows, first_sightings(session, labelled, raters), looks)


def _rows(session: Session, scope: Scope) -> Sequence[Any]:
    asked = {"schemes": list(scope.counts_for), "import": scope.import_id}
    return session.connection().execute(_ALL_HISTORY, asked).all()


def _own_rows(session: Session, scope: Scope, rater: str, item_id: int) -> list[Any]:
    own = {"item": item_id, "rater": rater, "import": scope.import_id}
    rows = _OWN_HISTORY.rows(session, **own)
    return [row for row in rows if row.scheme_id in scope.counts_for]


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
