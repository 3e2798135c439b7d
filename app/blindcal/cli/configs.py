"""Loading a config file, as `check`, `run` and `serve` all do."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import click

from blindcal.cli.terminal import working
from blindcal.config.loading import load_config
from blindcal.config.settings import Settings
from blindcal.labelling.rewording import Rewording
from blindcal.runs.inputs import Inputs, read_inputs
from blindcal.runs.services import Services
from blindcal.runs.setup import reworded_in
from blindcal.studies.lookup import find_study, studies_named, study_of_config

OPERATOR = "command line"


def load_inputs(config: Path, *, needs_keys: bool = True) -> Inputs:
    settings = load_config(config, partial(click.echo, err=True), needs_keys=needs_keys)
    with working("Reading the files"):
        inputs = read_inputs(settings, config.parent)
    for warning in inputs.warnings:
        click.echo(f"Warning: {warning}", err=True)
    return inputs


def default_output_dir(inputs: Inputs) -> Path:
    """Beside the config or, where that folder is read-only, in the working folder."""
    folder = inputs.folder
    is_writable = folder.stat().st_mode & 0o222 and os.access(folder, os.W_OK)
    return (folder if is_writable else Path.cwd()) / inputs.settings.judge_calibration.output.dir


def study_to_join(services: Services, settings: Settings, chosen: str | None) -> int | None:
    """The id of the study that `--study` names, or else of the config's own, if it has one yet."""
    name = settings.annotation_task_name
    with services.database.read() as session:
        if study := find_study(session, chosen) if chosen else study_of_config(session, name):
            _warn_of_rewordings(reworded_in(session, study.id, settings), settings)
            return study.id
        for other in studies_named(session, name):
            click.echo(
                f"Note: study id:{other.id} is also named “{name}”, but no config made it, so this "
                f"config gets a new study. To add to that one, pass --study id:{other.id}.",
                err=True,
            )
    return None


def _warn_of_rewordings(found: list[Rewording], settings: Settings) -> None:
    for each in found:
        if each.can_carry and not settings.judge_calibration.human.carry_over:
            click.echo(
                f"Note: {each.labels:,} labels on {each.name} were given under another wording. "
                "To count them, set judge_calibration.human.carry_over.",
                err=True,
            )


def warn_if_stale(
    services: Services, study_id: int, settings: Settings, fingerprints: Mapping[str, str]
) -> None:
    from blindcal.overview.standings import gate  # SciPy is slow to load

    for each in gate(services, study_id, settings, fingerprints):
        if each.has_changed_itself:
            click.echo(f"Warning: {each.judge} is stale. {each.reason}", err=True)
