"""Writes and reads the record."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Select,
    Text,
    bindparam,
    func,
    literal,
    select,
)
from sqlalchemy.orm import Session

from blindcal.db.base import StoredMessage, insert_new, insert_new_from
from blindcal.db.prepared import Prepared
from blindcal.exposure.models import Exposure, Sight, Sighting, Trial
from blindcal.exposure.sights import TRIAL, Seen
from blindcal.messages import Message
from blindcal.studies.models import Item

_person = bindparam("person", type_=Text)
_SIGHTED = select(Sighting.person, Sighting.item_id, Exposure.created_at).join(Exposure)
_TRIED = select(Trial.person, Item.id, Trial.created_at).join(
    Item, Item.identity == Trial.item_identity
)
_OWN_SIGHTINGS = Prepared(
    _SIGHTED.where(Sighting.person == _person, Sighting.item_id == bindparam("item")).union_all(
        _TRIED.where(Trial.person == _person, Item.id == bindparam("item"))
    )
)
_theirs = (Exposure.study_id == bindparam("study")) & (Exposure.person == _person)
_LOOKS = select(Exposure.created_at).where(_theirs, Exposure.sight == Sight.VERDICT)
_COUNT = Prepared(
    select(
        select(func.count(Exposure.id)).where(_theirs).scalar_subquery()
        + select(func.count(Trial.person)).where(Trial.person == _person).scalar_subquery()
    )
)


def record_exposure(
    session: Session,
    *,
    study_id: int,
    run_id: int,
    person: str | None,
    what: Message,
    item_ids: Iterable[int] | Select[int] = (),
    sight: Sight = Sight.VERDICT,
) -> None:
    """Without items, the exposure is to aggregate figures, which unblind nobody."""
    exposure = Exposure(study_id=study_id, run_id=run_id, person=person, what=what, sight=sight)
    session.add(exposure)
    session.flush()
    seen = {"person": person, "sight": sight, "exposure_id": exposure.id}
    if isinstance(item_ids, Select):  # a whole data set never leaves the database
        rows = item_ids.add_columns(*map(literal, seen.values()))
        insert_new_from(session, Sighting, ["item_id", *seen], rows)
    else:
        insert_new(session, Sighting, (seen | {"item_id": item_id} for item_id in item_ids))


def record_trial(session: Session, person: str, item_identity: str) -> None:
    insert_new(session, Trial, [{"person": person, "item_identity": item_identity}])


def was_shown(session: Session, run_id: int, person: str, what: Message) -> bool:
    shown = select(Exposure.id).filter_by(run_id=run_id, person=person, what=what)
    return session.scalar(shown.limit(1)) is not None


def has_shown_results(session: Session, study_id: int, since: datetime) -> bool:
    shown = select(Exposure.id).filter_by(study_id=study_id, sight=Sight.VERDICT)
    return session.scalar(shown.where(Exposure.created_at >= since).limit(1)) is not None


def seen_among(
    session: Session,
    item_ids: Select[int],
    person: str | None = None,
    sights: Collection[Sight] = tuple(Sight),
) -> set[int]:
    """Those of these items on which this person, or else anyone, is no longer blind."""
    rows = first_sightings(session, item_ids, [person] if person else None, sights)
    return {item_id for _, item_id in rows}


def has_seen_all(
    session: Session, item_ids: Select[int], person: str, sights: Collection[Sight]
) -> bool:
    seen = select(Sighting.item_id).where(Sighting.person == person, Sighting.sight.in_(sights))
    return session.scalar(item_ids.except_(seen).limit(1)) is None


def count_sighted(session: Session, item_ids: Select[int], person: str) -> int:
    """How many of these items a page or a download has unblinded this person on."""
    own = select(func.count(Sighting.item_id.distinct())).where(Sighting.person == person)
    return session.scalars(own.where(Sighting.item_id.in_(item_ids))).one()


def first_sightings(
    session: Session,
    item_ids: Select[int],
    people: Collection[str] | None = None,
    sights: Collection[Sight] = tuple(Sight),
) -> dict[tuple[str, int], datetime]:
    """When each person stopped being blind on each of these items. A download sights a whole
    data set, so the record is never read whole."""
    shown = _SIGHTED.where(Sighting.item_id.in_(item_ids), Sighting.sight.in_(sights))
    tried = _TRIED.where(Item.id.in_(item_ids))
    if people is not None:
        shown, tried = (
            shown.where(Sighting.person.in_(people)),
            tried.where(Trial.person.in_(people)),
        )
    rows = session.connection().execute(shown.union_all(tried))
    latest_first = sorted(rows, key=lambda row: row[2], reverse=True)
    return {(person, item_id): seen_at for person, item_id, seen_at in latest_first}


def blind_until(session: Session, person: str, item_id: int) -> datetime | None:
    """As `first_sightings`, for one key press. None while the person is blind on the item."""
    rows = _OWN_SIGHTINGS.rows(session, person=person, item=item_id)
    return min((seen_at for _, _, seen_at in rows), default=None)


def looks_at_results(session: Session, study_id: int, person: str) -> list[datetime]:
    """Each time that this person was shown judge output, overall figures included."""
    return list(session.connection().scalars(_LOOKS, {"study": study_id, "person": person}))


def count_exposures(session: Session, study_id: int, person: str) -> int:
    """While this stays the same, so does this person's blindness in the study."""
    return int(_COUNT.scalar(session, study=study_id, person=person))


def exposures_in(session: Session, study_id: int) -> list[Seen]:
    shown = select(Exposure.person, Exposure.what, func.min(Exposure.created_at))
    shown = shown.filter_by(study_id=study_id).group_by(Exposure.person, Exposure.what)
    tried = _trials(
        study_id, Trial.person, literal(TRIAL, StoredMessage), func.min(Trial.created_at)
    )
    rows = [*session.execute(shown), *session.execute(tried.group_by(Trial.person))]
    return sorted((Seen(*row) for row in rows), key=lambda seen: seen.first_at)


def _trials(study_id: int, *columns: Any) -> Select[*tuple[Any, ...]]:
    same_item = (Item.study_id == study_id) & (Item.identity == Trial.item_identity)
    return select(*columns).select_from(Trial).join(Item, same_item)
