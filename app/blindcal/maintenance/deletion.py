"""Deletes a study, with all that no other study needs."""

import shutil
from collections.abc import Iterable

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from blindcal.accounts.models import Membership
from blindcal.db.base import ROW_LOCK
from blindcal.db.bulk import overwrite_deleted
from blindcal.db.ids import note_highest_ids
from blindcal.errors import InputError
from blindcal.generation.models import AT_WORK, Job
from blindcal.labelling.models import Queue
from blindcal.messages import message
from blindcal.report.models import StoredReport
from blindcal.runs.creation.unfinished import tidy_turn
from blindcal.runs.models import Run
from blindcal.runs.results.outputs import study_folder
from blindcal.runs.searches import active_search
from blindcal.runs.services import Services
from blindcal.studies.models import Study
from blindcal.studies.storage import hide_deleted_study

STILL_JUDGING = message(
    "study_still_judging",
    "This study's judges are still running. Cancel that run, then delete the study.",
)
STILL_SEARCHING = message(
    "study_still_searching",
    "A prompt search is still running in this study. Cancel the search, then delete the study.",
)


def delete_study(services: Services, study_id: int, files_in_drafts: Iterable[str]) -> None:
    """One short transaction takes the study out of sight. Its rows go when the lock is released."""
    with tidy_turn(services.database):
        with services.database.write() as session:
            if not session.get(Study, study_id, with_for_update=ROW_LOCK):
                return  # a second click, which waited for the first
            jobs = session.scalars(select(Job).filter_by(study_id=study_id).with_for_update())
            if any(job.busy_with or job.status in AT_WORK for job in jobs):
                raise InputError(STILL_JUDGING)
            if active_search(session, study_id):
                raise InputError(STILL_SEARCHING)
            own, others = set[str](), set(files_in_drafts)
            for run in session.scalars(select(Run)):
                (own if run.study_id == study_id else others).update(run.settings.file_names)
            _close_every_way_in(session, study_id)
        for name in own - others:
            services.files.discard(name)
        shutil.rmtree(study_folder(services, study_id), ignore_errors=True)


def _close_every_way_in(session: Session, study_id: int) -> None:
    note_highest_ids(session, Study, Run, StoredReport)
    overwrite_deleted(session)
    for model in (Membership, StoredReport, Run):
        session.execute(delete(model).filter_by(study_id=study_id))
    session.execute(update(Queue).filter_by(study_id=study_id).values(is_open=False))
    session.execute(update(Job).filter_by(study_id=study_id).values(run_id=None))
    hide_deleted_study(session, study_id)
