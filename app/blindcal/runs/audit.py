"""From one table straight to a report."""

from pathlib import Path

from blindcal.config.loading import parse_settings
from blindcal.errors import writing_to
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.formats.sheet import Sheet
from blindcal.formats.sheet.study import study_of
from blindcal.messages import message, sentences
from blindcal.runs import lifecycle
from blindcal.runs.headless import RunOutcome, conclude
from blindcal.runs.inputs import read_inputs
from blindcal.runs.services import Services
from blindcal.runs.setup import create_run
from blindcal.studies.models import new_origin

STUDY_NAME = message("audit_study_name", "Audit of {file}")


def audit(
    services: Services, sheet: Sheet, actor: str, output_dir: Path | None = None
) -> RunOutcome:
    with scratch_folder(services.environment.data_dir) as scratch:
        # The run keeps its own copies, so a table that is refused leaves nothing.
        files = FileStore(scratch / "files")
        with writing_to(services.environment.data_dir):
            study = study_of(sheet, str(STUDY_NAME(file=sheet.table.name)), files)
        settings = parse_settings(study | {"task_description": str(sentences(*sheet.assumptions))})
        inputs = read_inputs(settings, files.folder)
        run_id = create_run(services, inputs, actor, output_dir, into=new_origin())
    lifecycle.start(services, run_id, actor)
    return conclude(services, run_id, actor)
