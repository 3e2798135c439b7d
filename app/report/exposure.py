"""The record of who has seen judge output."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db.base import insert_new
from app.report.evidence import ExposureFacts
from app.report.models import Exposure, Sighting


def record_exposure(
    session: Session,
    *,
    study_id: int,
    run_id: int,
    person: str | None,
    what: str,
    item_ids: Iterable[int] = (),
) -> None:
    """Without items, the exposure is to aggregate figures, which unblind nobody."""
    exposure = Exposure(study_id=study_id, run_id=run_id, person=person, what=what)
    session.add(exposure)
    session.flush()
    seen = ({"person": person, "item_id": item, "exposure_id": exposure.id} for item in item_ids)
    insert_new(session, Sighting, seen)


def was_shown(session: Session, run_id: int, person: str, what: str) -> bool:
    shown = select(Exposure.id).filter_by(run_id=run_id, person=person, what=what)
    return session.scalar(shown.limit(1)) is not None


def sighted_by(session: Session, study_id: int, person: str) -> set[int]:
    seen = select(Sighting.item_id).filter_by(person=person).join(Exposure)
    return set(session.scalars(seen.where(Exposure.study_id == study_id)))


def first_sightings(session: Session, study_id: int) -> dict[tuple[str, int], datetime]:
    """When each person first saw a verdict on each item."""
    rows = select(Sighting.person, Sighting.item_id, Exposure.created_at).join(Exposure)
    found = session.execute(rows.where(Exposure.study_id == study_id))
    return {(person, item_id): seen_at for person, item_id, seen_at in found}


def exposures_in(session: Session, study_id: int) -> list[ExposureFacts]:
    first_at = func.min(Exposure.created_at)
    rows = select(Exposure.person, Exposure.what, first_at).filter_by(study_id=study_id)
    found = session.execute(rows.group_by(Exposure.person, Exposure.what).order_by(first_at))
    return [ExposureFacts(*row) for row in found]
