"""Inputs whose files the server holds: uploads, and the copies that an earlier run kept."""

from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.db.database import Database
from blindcal.errors import InputError
from blindcal.formats.images.sources import NO_LONGER_STORED
from blindcal.runs.creation.inputs import Inputs, image_reader, read_inputs_with
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.studies.images import has_images
from blindcal.studies.models import StoredImage


def read_kept_inputs(services: Services, settings: Settings, study_id: int | None = None) -> Inputs:
    """`study_id` is the study that they will join, if it exists."""
    with services.database.read() as session:
        as_text = study_id is not None and _was_read_as_text(session, study_id, settings)
    stored = partial(stored_image, services.database)
    folder = services.files.folder
    images = None if as_text else image_reader(settings, folder, stored)
    return read_inputs_with(settings, folder, images)


def stored_image(database: Database, hash: str) -> bytes:
    """Of any study, since a draft can turn one study's run into a new study."""
    with database.read() as session:
        data = session.scalar(select(StoredImage.data).filter_by(hash=hash).limit(1))
    if data is None:
        raise InputError(NO_LONGER_STORED)
    return data


def _was_read_as_text(session: Session, study_id: int, settings: Settings) -> bool:
    """Earlier releases stored a data address as text, and the labels belong to those items."""
    if settings.image_files or has_images(session, study_id):
        return False
    runs = session.scalars(select(Run).filter_by(study_id=study_id, is_batch=False))
    return any(_reading(run.settings) == _reading(settings) for run in runs)


def _reading(settings: Settings) -> object:
    properties = settings.item_properties
    chosen = {
        key: own for key, own in properties.formats.items() if own in ("image", "text", "code")
    }
    return settings.data_files, properties.shown_keys, chosen
