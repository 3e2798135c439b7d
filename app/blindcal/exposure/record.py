"""Writes and reads the record."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, func, literal, select
from sqlalchemy.orm import Session

from blindcal.db.base import StoredMessage, insert_new
from blindcal.exposure.models import Exposure, Sight, Sighting, Trial
from blindcal.exposure.sights import TRIAL
from blindcal.messages import Message
from blindcal.studies.models import Item


@dataclass(frozen=True)
class Seen:
    """Something that one person has been shown in a study."""

    person: str | None
    """None for the operator."""
    what: Message
    first_at: datetime


def record_exposure(
    session: Session,
    *,
    study_id: int,
    run_id: int,
    person: str | None,
    what: Message,
    item_ids: Iterable[int] = (),
    sight: Sight = Sight.VERDICT,
) -> None:
    """Without items, the exposure is to aggregate figures, which unblind nobody."""
    exposure = Exposure(study_id=study_id, run_id=run_id, person=person, what=what, sight=sight)
    session.add(exposure)
    session.flush()
    seen = {"person": person, "sight": sight, "exposure_id": exposure.id}
    insert_new(session, Sighting, (seen | {"item_id": item_id} for item_id in item_ids))


def record_trial(session: Session, person: str, item_identity: str) -> None:
    insert_new(session, Trial, [{"person": person, "item_identity": item_identity}])


def was_shown(session: Session, run_id: int, person: str, what: Message) -> bool:
    shown = select(Exposure.id).filter_by(run_id=run_id, person=person, what=what)
    return session.scalar(shown.limit(1)) is not None


def has_shown_results(session: Session, study_id: int, since: datetime) -> bool:
    shown = select(Exposure.id).filter_by(study_id=study_id, sight=Sight.VERDICT)
    return session.scalar(shown.where(Exposure.created_at >= since).limit(1)) is not None


def verdicts_seen_by(session: Session, study_id: int, person: str) -> set[int]:
    seen = first_sightings(session, study_id, [Sight.VERDICT])
    return {item_id for viewer, item_id in seen if viewer == person}


def first_sightings(
    session: Session, study_id: int, sights: Collection[Sight] = tuple(Sight)
) -> dict[tuple[str, int], datetime]:
    """When each person stopped being blind on each item."""
    shown = select(Sighting.person, Sighting.item_id, Exposure.created_at).join(Exposure)
    rows = [
        *session.execute(shown.where(Exposure.study_id == study_id, Sighting.sight.in_(sights))),
        *session.execute(_trials(study_id, Trial.person, Item.id, Trial.created_at)),
    ]
    latest_first = sorted(rows, key=lambda row: row[2], reverse=True)
    return {(person, item_id): seen_at for person, item_id, seen_at in latest_first}


def looks_at_results(session: Session, study_id: int) -> dict[str, list[datetime]]:
    """Each time that each person was shown judge output, overall figures included."""
    shown = select(Exposure.person, Exposure.created_at)
    looks: dict[str, list[datetime]] = {}
    for person, at in session.execute(shown.filter_by(study_id=study_id, sight=Sight.VERDICT)):
        if person:
            looks.setdefault(person, []).append(at)
    return looks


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
