"""From one table straight to a report."""

from pathlib import Path

from app.config.loading import parse_settings
from app.formats.sheet import Sheet
from app.runs import lifecycle
from app.runs.inputs import read_inputs
from app.runs.services import Services
from app.runs.setup import create_run
from app.runs.unattended import Outcome, conclude


def audit(services: Services, sheet: Sheet, actor: str, output_dir: Path | None = None) -> Outcome:
    study = sheet.study(f"Audit of {sheet.table.name}", services.files)
    settings = parse_settings(study | {"task_description": " ".join(sheet.assumptions)})
    run_id = create_run(services, read_inputs(settings, services.files.folder), actor, output_dir)
    lifecycle.start(services, run_id, actor)
    return conclude(services, run_id, actor)
