"""From one table straight to a report, and from there to blind labelling of a sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.loading import parse_settings
from blindcal.config.sampling import Sampling
from blindcal.config.settings import Settings
from blindcal.errors import InputError, writing_to
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.formats.images.reader import ImageReader, ImagesRefused
from blindcal.formats.images.sources import FolderImages
from blindcal.formats.sheet import Sheet
from blindcal.formats.sheet.study import is_of_a_sheet, study_of
from blindcal.items.content import Content
from blindcal.languages import in_language
from blindcal.messages import message, sentences, verbatim
from blindcal.runs import lifecycle
from blindcal.runs.creation.inputs import Inputs, read_inputs, read_inputs_with
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.headless import RunOutcome, conclude
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.studies.models import DatasetItem, Item, new_origin

STUDY_NAME = message("audit_study_name", "Audit of {file}")
USUAL_QUESTION = message("audit_usual_question", "Which label fits this text?")
NEEDS_TEXT = message(
    "audit_needs_text",
    "People need a text to label, and this audit has none. "
    "Use a table with the text that was judged, and choose that column as the judged text.",
)
IMAGES_AS_TEXT = message(
    "audit_images_as_text", "Some images are missing or cannot be used, so all are shown as text."
)
NOT_AN_AUDIT = message("not_an_audit", "This run is not the audit of one table.")


@dataclass(frozen=True)
class BlindSample:
    question: str = field(default_factory=lambda: str(USUAL_QUESTION))
    size: int = Sampling().sample_size

    def added_to(self, study: Mapping[str, Any]) -> dict[str, object]:
        """Without the table's labels, which nobody knows to be blind.

        Annotators read the description, so the audit's notes on the judge's words go too.
        """
        (scheme,) = study["annotation_schemes"]
        return {
            **study,
            "task_description": "",
            "annotation_schemes": [scheme | {"description": self.question}],
            "judge_calibration": study["judge_calibration"]
            | {"human": {}, "sampling": {"strategy": "random", "sample_size": self.size}},
        }


def audit(
    services: Services,
    sheet: Sheet,
    actor: str,
    output_dir: Path | None = None,
    beside: Path | None = None,
) -> RunOutcome:
    return conclude(services, start_audit(services, sheet, actor, None, output_dir, beside), actor)


def start_audit(
    services: Services,
    sheet: Sheet,
    actor: str,
    sample: BlindSample | None = None,
    output_dir: Path | None = None,
    beside: Path | None = None,
) -> int:
    """The id of a new study's first run. With `sample`, the run waits for people's labels.

    `beside` is the folder in which images are looked for. An uploaded table has none.
    """
    # The study's name, description and question are stored as text, in the report's language.
    language = sheet.layout.language
    with scratch_folder(services.environment.data_dir) as scratch, in_language(language):
        # The run keeps its own copies, so a table that is refused leaves nothing.
        files = FileStore(scratch / "files")
        with writing_to(services.environment.data_dir):
            study = study_of(sheet, str(STUDY_NAME(file=sheet.table.name)), files)
        study["task_description"] = str(sentences(*sheet.assumptions))
        if sample:
            inputs = read_inputs(parse_settings(sample.added_to(study)), files.folder)
        else:
            inputs = _with_usable_images(parse_settings(study), files.folder, beside)
        if sample and not any(item.content.text.strip() for item in inputs.items):
            raise InputError(NEEDS_TEXT)
        run_id = create_run(services, inputs, actor, output_dir, into=new_origin())
    lifecycle.start(services, run_id, actor)
    return run_id


def _with_usable_images(settings: Settings, folder: Path, beside: Path | None) -> Inputs:
    """An audit's figures need no image, so one that cannot be used stops nothing."""
    sources = [FolderImages(beside, ["table"])] if beside else []
    try:
        return read_inputs_with(settings, folder, ImageReader(settings.item_properties, sources))
    except ImagesRefused:
        said = str(sentences(verbatim(settings.task_description), IMAGES_AS_TEXT)).strip()
        return read_inputs_with(
            settings.model_copy(update={"task_description": said}), folder, None
        )


def label_blind(services: Services, run: Run, sample: BlindSample, actor: str) -> int:
    """The id of a run in the audit's study, with the same verdicts and a random sample to label.

    It is the same study, so whoever saw an item's verdict in the audit is not blind on it.
    """
    if not is_of_a_sheet(run.settings):
        raise InputError(NOT_AN_AUDIT)
    with services.database.read() as session:
        if not has_text(session, run):
            raise InputError(NEEDS_TEXT)
    settings = parse_settings(sample.added_to(run.settings.to_json()))
    inputs = read_kept_inputs(services, settings, run.study_id)
    run_id = create_run(services, inputs, actor, into=run.study_id)
    lifecycle.start(services, run_id, actor)
    return run_id


def has_text(session: Session, run: Run) -> bool:
    contents = select(Item.content).join(DatasetItem).filter_by(dataset_id=run.dataset_id)
    with session.scalars(contents.execution_options(yield_per=100)) as found:
        return any(Content.from_json(content).text.strip() for content in found)
