"""Loading a config, as the library and the commands all do."""

import os
from collections.abc import Mapping
from pathlib import Path

from blindcal.config.loading import load_config, load_mapping
from blindcal.config.settings import Settings
from blindcal.judges.kinds.function import entry_for
from blindcal.library.observer import Observer
from blindcal.messages import message
from blindcal.runs.creation.inputs import Inputs, read_inputs
from blindcal.runs.creation.setup import reworded_in
from blindcal.runs.services import Services
from blindcal.studies.lookup import find_study, studies_named, study_of_config

SAME_NAME = message(
    "config_study_namesake",
    "Note: study id:{id} is also named “{name}”, but it was not made from a config, so this "
    "config gets a new study. To add to the existing study, pass --study id:{id}.",
)
REWORDED = message(
    "config_labels_reworded",
    "Note: {count:,} labels on {question} were given under another wording of the question. "
    "To count them, set judge_calibration.human.carry_over to true.",
)


def load_inputs(
    config: Path | Mapping[str, object], observer: Observer, *, needs_keys: bool = True
) -> Inputs:
    """Paths in a file are relative to its folder, and those in a mapping to the working folder."""
    if isinstance(config, Path):
        settings, folder = load_config(config, observer.aside, needs_keys=needs_keys), config.parent
    else:
        settings, folder = load_mapping(_without_callables(config), observer.aside), Path()
    settings = settings.with_models(lambda own: own.found_from(folder))
    with observer.working("Reading the files"):
        inputs = read_inputs(settings, folder)
        inputs.check_scores()
        warnings = inputs.warnings
    for warning in warnings:
        observer.warn(warning)
    return inputs


def _without_callables(config: Mapping[str, object]) -> Mapping[str, object]:
    """A judge may be a callable, or have one as its `function`."""

    def as_data(entry: object) -> object:
        entry = {"function": entry} if callable(entry) else entry
        if isinstance(entry, Mapping) and callable(entry.get("function")):
            return {**entry, **entry_for(entry["function"])}
        return entry

    calibration = config.get("judge_calibration")
    if not (isinstance(calibration, Mapping) and isinstance(calibration.get("models"), list)):
        return config
    models = list(map(as_data, calibration["models"]))
    return {**config, "judge_calibration": {**calibration, "models": models}}


def default_output_dir(inputs: Inputs) -> Path:
    """Beside the config or, where that folder is read-only, in the working folder."""
    folder = inputs.folder
    is_writable = folder.stat().st_mode & 0o222 and os.access(folder, os.W_OK)
    return (folder if is_writable else Path.cwd()) / inputs.settings.judge_calibration.output.dir


def study_to_join(
    services: Services, settings: Settings, chosen: str | None, observer: Observer
) -> int | None:
    """The id of the study that `chosen` names, or else of the config's own, if it has one yet."""
    name = settings.annotation_task_name
    with services.database.read() as session:
        if study := find_study(session, chosen) if chosen else study_of_config(session, name):
            for each in reworded_in(session, study.id, settings):
                if each.can_carry and not settings.judge_calibration.human.carry_over:
                    observer.aside(REWORDED(count=each.labels, question=each.name))
            return study.id
        for other in studies_named(session, name):
            observer.aside(SAME_NAME(id=other.id, name=name))
    return None
