"""Keeps the audit of one table as a study, and goes on to blind labelling of a sample."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.config.loading import parse_settings
from blindcal.config.sampling import Sampling
from blindcal.errors import InputError, writing_to
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.formats.sheet import Sheet
from blindcal.formats.sheet.study import is_of_a_sheet
from blindcal.items.content import Content
from blindcal.languages import in_language
from blindcal.messages import message
from blindcal.runs import lifecycle
from blindcal.runs.creation.audit_inputs import read_audit, written_study
from blindcal.runs.creation.inputs import read_inputs
from blindcal.runs.creation.kept_inputs import read_kept_inputs
from blindcal.runs.creation.setup import create_run
from blindcal.runs.models import Run
from blindcal.runs.services import Services
from blindcal.studies.models import DatasetItem, Item, new_origin

USUAL_QUESTION = message("audit_usual_question", "Which label fits this text?")
NEEDS_TEXT = message(
    "audit_needs_text",
    "People need a text to label, and this audit has none. "
    "Use a table with the text that was judged, and choose that column as the judged text.",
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


def start_audit(
    services: Services,
    sheet: Sheet,
    actor: str,
    sample: BlindSample | None = None,
    when_stored: Callable[[int], None] | None = None,
) -> int:
    """The id of a new study's first run. With `sample`, the run waits for people's labels.

    `when_stored` gets that id as soon as the study can be seen, before its verdicts are read.
    """
    data_dir = services.environment.data_dir
    # The run keeps its own copies, so a table that is refused leaves nothing.
    with scratch_folder(data_dir) as scratch, in_language(sheet.layout.language):
        files = FileStore(scratch / "files")
        with writing_to(data_dir):
            study = written_study(sheet, files)
        if sample:
            inputs = read_inputs(parse_settings(sample.added_to(study)), files.folder)
        else:
            inputs = read_audit(study, files.folder)
        if sample and not any(item.content.text.strip() for item in inputs.items):
            raise InputError(NEEDS_TEXT)
        run_id = create_run(services, inputs, actor, into=new_origin())
    if when_stored:
        when_stored(run_id)
    lifecycle.start(services, run_id, actor)
    return run_id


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
