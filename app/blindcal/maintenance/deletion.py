"""Deletes a study, with all that no other study needs."""

import shutil
from collections.abc import Iterable

from sqlalchemy import delete, select, text, tuple_
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK
from blindcal.errors import InputError
from blindcal.exposure.models import Trial
from blindcal.generation.models import AT_WORK, Job, Reply, StoredRequest
from blindcal.messages import message
from blindcal.runs.models import Run
from blindcal.runs.reports import study_folder
from blindcal.runs.services import Services
from blindcal.studies.models import Item, Study


def delete_study(services: Services, study_id: int, files_in_drafts: Iterable[str]) -> None:
    with services.database.write() as session:
        session.get_one(Study, study_id, with_for_update=ROW_LOCK)
        jobs = session.scalars(select(Job).filter_by(study_id=study_id).with_for_update())
        if any(job.busy_with or job.status in AT_WORK for job in jobs):
            raise InputError(
                message(
                    "study_still_judging",
                    "Its judges are still at work. Cancel that run, then delete it.",
                )
            )
        if services.database.is_sqlite:
            session.execute(text("PRAGMA secure_delete=ON"))
        own, others = set[str](), set(files_in_drafts)
        for run in session.scalars(select(Run)):
            (own if run.study_id == study_id else others).update(run.settings.file_names)
        _delete_what_has_no_owner(session, study_id)
        session.execute(delete(Study).filter_by(id=study_id))
    if services.database.is_sqlite:
        with services.database.engine.connect() as connection:
            connection.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))  # the log holds old pages
    for name in own - others:
        services.files.discard(name)
    shutil.rmtree(study_folder(services, study_id), ignore_errors=True)


def _delete_what_has_no_owner(session: Session, study_id: int) -> None:
    """Replies and trials belong to no study, so no cascade reaches them."""
    asked = select(Job.fingerprint, StoredRequest.request_hash).join(StoredRequest)
    only_here = asked.where(Job.study_id == study_id).except_(asked.where(Job.study_id != study_id))
    shown = select(Item.identity)
    only_ours = shown.filter_by(study_id=study_id).except_(shown.where(Item.study_id != study_id))
    for statement in (
        delete(Reply).where(tuple_(Reply.fingerprint, Reply.request_hash).in_(only_here)),
        delete(Trial).where(Trial.item_identity.in_(only_ours)),
    ):
        session.connection().execute(statement)
