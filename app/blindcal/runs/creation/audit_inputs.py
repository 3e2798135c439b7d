"""The inputs of an audit: one table, read as a study's files."""

from pathlib import Path

from blindcal.config.loading import parse_settings
from blindcal.files.store import FileStore
from blindcal.formats.images.reader import ImageReader, ImagesRefused
from blindcal.formats.images.sources import FolderImages
from blindcal.formats.sheet import Sheet
from blindcal.formats.sheet.study import study_of
from blindcal.messages import message, sentences, verbatim
from blindcal.runs.creation.inputs import Inputs, read_inputs_with

STUDY_NAME = message("audit_study_name", "Audit of {file}")
IMAGES_AS_TEXT = message(
    "audit_images_as_text", "Some images are missing or cannot be used, so all are shown as text."
)


def written_study(sheet: Sheet, files: FileStore) -> dict[str, object]:
    """Its name, description and question are text, so call this in the report's language."""
    study = study_of(sheet, str(STUDY_NAME(file=sheet.table.name)), files)
    return study | {"task_description": str(sentences(*sheet.assumptions))}


def read_audit(study: dict[str, object], folder: Path, beside: Path | None = None) -> Inputs:
    """An audit's figures need no image, so one that cannot be used stops nothing.

    `beside` is the folder in which images are looked for. An uploaded table has none.
    """
    settings = parse_settings(study)
    sources = [FolderImages(beside, ["table"])] if beside else []
    try:
        return read_inputs_with(settings, folder, ImageReader(settings.item_properties, sources))
    except ImagesRefused:
        said = str(sentences(verbatim(settings.task_description), IMAGES_AS_TEXT)).strip()
        return read_inputs_with(
            settings.model_copy(update={"task_description": said}), folder, None
        )
