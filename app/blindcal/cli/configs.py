"""Loading a config file, as `check`, `run` and `serve` all do."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import click

from blindcal.cli.terminal import working
from blindcal.config.loading import load_config
from blindcal.config.settings import Settings
from blindcal.runs.inputs import Inputs, read_inputs
from blindcal.runs.rewording import rewordings
from blindcal.runs.services import Services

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


def warn_of_rewordings(services: Services, settings: Settings) -> None:
    with services.database.read() as session:
        found = rewordings(session, settings)
    for each in found:
        if each.can_carry and not settings.judge_calibration.human.carry_over:
            click.echo(
                f"Note: {each.labels:,} labels on {each.name} were given under another wording. "
                "To count them, set judge_calibration.human.carry_over.",
                err=True,
            )


def warn_if_stale(services: Services, settings: Settings, fingerprints: Mapping[str, str]) -> None:
    from blindcal.overview.standings import gate  # SciPy is slow to load

    for each in gate(services, settings, fingerprints):
        if each.has_changed_itself:
            click.echo(f"Warning: {each.judge} is stale. {each.reason}", err=True)
