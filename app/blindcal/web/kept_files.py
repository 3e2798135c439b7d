"""Removes the uploaded files that no draft, script or run uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from sqlalchemy import Select, select

from blindcal.db.database import Database
from blindcal.files.store import FileStore
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.web.api.models import Setup
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.image_uploads import IMAGES
from blindcal.web.wizard.models import Draft
from blindcal.web.wizard.uploads import ITEMS, LABELS, RECORDED

# Runs come last: a draft that starts meanwhile hands its files to one.
USERS_OF_FILES: tuple[Select[Document], ...] = (
    select(Draft.settings),
    select(Setup.settings),
    select(Run.stored_settings),
)


def files_of(*documents: Document) -> set[str]:
    kinds = (ITEMS, IMAGES, RECORDED, LABELS)
    return {path for document in documents for kind in kinds for path in kind.paths(document)}


@contextmanager
def tidying_files(services: Services, *documents: Document) -> Iterator[Services]:
    """The documents' files, and those kept through these services, are safe inside the block.

    When it ends, for whatever reason, the unused ones among them are removed.
    """
    files = services.files.with_own_claims()
    try:
        for path in files_of(*documents):
            files.claim(path)
        yield replace(services, files=files)
    finally:
        release(services, files)


def uploads_of_study(services: Services, study_id: int) -> FileStore:
    """Claims what was uploaded for a study, even if no run names it, such as an audit's table."""
    return replace(services.files, claimant=f"study-{study_id}")


def uploads_of_draft(services: Services, draft_id: int) -> FileStore:
    """Claims the files of another tool's results that a draft was made from."""
    return replace(services.files, claimant=f"draft-{draft_id}")


def release(services: Services, *stores: FileStore) -> None:
    """End their claims, and remove the files that nothing else needs."""
    for store in stores:
        store.release(partial(_unused, services.database))


def _unused(database: Database, paths: set[str]) -> set[str]:
    with database.read() as session:
        for users in USERS_OF_FILES:
            paths = paths and paths - files_of(*session.scalars(users))
    return paths
