"""New runs that follow from an earlier one."""

from pathlib import Path

from app.config.loading import parse_settings
from app.errors import InputError
from app.runs import lifecycle
from app.runs.inputs import read_inputs
from app.runs.models import Run
from app.runs.services import Services
from app.runs.setup import create_run

DRAWN = ("random", "stratified")


def can_top_up(run: Run) -> bool:
    calibration = run.settings.judge_calibration
    is_drawn = not calibration.labels_are_the_sample and calibration.design.strategy in DRAWN
    return is_drawn and calibration.design.sample_size < run.dataset.size


def top_up(services: Services, run: Run, more: int, actor: str) -> int:
    """A run whose sample holds this one's and more. It starts unless it has calls to pay for."""
    if not can_top_up(run):
        raise InputError("Only a drawn sample that leaves items out can be topped up.")
    if more < 1:
        raise InputError("Give the number of items to add, such as 50.")
    design, document = run.settings.judge_calibration.design, run.settings.to_json()
    size = min(design.sample_size + more, run.dataset.size)
    document["judge_calibration"]["sampling"] = design.model_dump() | {"sample_size": size}
    inputs = read_inputs(parse_settings(document), services.files.folder)
    run_id = create_run(services, inputs, actor, Path(run.output_dir) if run.output_dir else None)
    lifecycle.start_if_free(services, run_id, actor)
    return run_id
