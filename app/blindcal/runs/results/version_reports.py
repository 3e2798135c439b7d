"""Gives a new version of a judge its report at once, where it needs no new labels."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Select, exists, select
from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm import Session

from blindcal.db.base import now
from blindcal.errors import InputError
from blindcal.runs.late_labels import labels_since_report
from blindcal.runs.lifecycle import AUTOMATIC, labelling_progress
from blindcal.runs.models import CLOSED, Phase, Run, Transition
from blindcal.runs.results.reports import make_report
from blindcal.runs.services import Services

RECENT = timedelta(minutes=10)
"""A version that was left without a report long ago must not become the study's judge."""


def needs_no_labels(session: Session, run: Run) -> bool:
    """Whether its sample is fully labelled, and another run has closed that labelling."""
    closed = select(Run).filter_by(study_id=run.study_id, sample_id=run.sample_id, is_batch=False)
    closed = closed.where(Run.phase.in_(CLOSED)).order_by(Run.id.desc())
    alike = [each for each in session.scalars(closed) if each.scheme_ids == run.scheme_ids]
    was_reopened = select(Transition.id).filter_by(run_id=run.id, phase=Phase.REPORT)
    return (
        bool(alike)
        and session.scalar(was_reopened.limit(1)) is None
        and labelling_progress(session, run).complete
        and not labels_since_report(session, alike[0])
    )


def will_be_reported(session: Session, run: Run) -> bool:
    is_new = session.scalar(_just_judged().where(Run.id == run.id)) is not None
    return is_new and needs_no_labels(session, run)


def report_new_versions(services: Services) -> None:
    with services.database.read() as session:
        judged = [session.get_one(Run, each) for each in session.scalars(_just_judged()).all()]
        due = [run.id for run in judged if needs_no_labels(session, run)]
    for run_id in due:
        with suppress(InputError, NoResultFound):  # its study was deleted meanwhile
            make_report(services, run_id, AUTOMATIC, close=True)


def _just_judged() -> Select[int]:
    moves = exists().where(Transition.run_id == Run.id)
    return select(Run.id).where(
        Run.parent_id.is_not(None),
        Run.phase == Phase.HUMAN_CALIBRATION,
        moves.where(Transition.phase == Run.phase, Transition.created_at > now() - RECENT),
        ~moves.where(Transition.phase == Phase.REPORT),
    )
