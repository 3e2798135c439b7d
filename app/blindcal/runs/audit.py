"""From one table straight to a report."""

from pathlib import Path

from blindcal.config.loading import parse_settings
from blindcal.formats.sheet import Sheet
from blindcal.runs import lifecycle
from blindcal.runs.headless import RunOutcome, conclude
from blindcal.runs.inputs import read_inputs
from blindcal.runs.services import Services
from blindcal.runs.setup import create_run
from blindcal.studies.models import new_origin


def audit(
    services: Services, sheet: Sheet, actor: str, output_dir: Path | None = None
) -> RunOutcome:
    study = sheet.study(f"Audit of {sheet.table.name}", services.files)
    settings = parse_settings(study | {"task_description": " ".join(sheet.assumptions)})
    inputs = read_inputs(settings, services.files.folder)
    run_id = create_run(services, inputs, actor, output_dir, into=new_origin())
    lifecycle.start(services, run_id, actor)
    return conclude(services, run_id, actor)
