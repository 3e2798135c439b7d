from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from blindcal.runs.creation.inputs import Inputs


@click.command()
@click.argument("config", type=Path)
@click.option(
    "--probe",
    is_flag=True,
    help="Also send each judge a made-up item, and show its reply if it cannot be read.",
)
@click.option(
    "--show-request",
    is_flag=True,
    help="Also print each judge's exact request for the first item, without its secrets.",
)
def check(config: Path, probe: bool, show_request: bool) -> None:
    """Validate CONFIG and its data, and estimate the calls and their cost.

    No judge is called, unless you add --probe.
    """
    from blindcal.cli.terminal import Terminal
    from blindcal.library.configs import load_inputs

    inputs = load_inputs(config, Terminal())
    settings, calibration = inputs.settings, inputs.settings.judge_calibration
    how: str = (
        "already labelled" if calibration.labels_are_the_sample else calibration.design.strategy
    )
    how = how.replace("spot_check", "a spot check, which adds every flagged item")
    raters = {label.rater for label in inputs.labels}
    facts: dict[str, Sequence[str]] = {
        "Study": [settings.annotation_task_name],
        "Files": inputs.notes,
        "Items": [
            f"{len(inputs.items):,}; shown: {', '.join(settings.item_properties.shown_keys)}"
        ],
        "Questions": [
            f"{scheme.name} ({scheme.annotation_type}): {', '.join(scheme.label_names)}"
            for scheme in settings.schemes
        ],
        "Judges": [
            f"{judge.name}: {inputs.estimates.get(judge.name, judge.origin)}"
            for judge in inputs.judges
        ],
        "Sample": [f"{inputs.sample_size:,} of {len(inputs.items):,} items ({how})"],
        "Labels": [f"{len(inputs.labels):,} imported; raters: {len(raters)}"],
        "Calls": [f"{sum(inputs.calls.values()):,} in all, before any stored reply is reused"],
    }
    for heading, lines in facts.items():
        click.echo(f"{heading:<11}" + f"\n{'':<11}".join(lines or ["none"]))
    if show_request:
        _show_requests(inputs)
    if probe:
        _probe_judges(inputs)


def _show_requests(inputs: "Inputs") -> None:
    from blindcal.judges.kinds import live_judges

    item = inputs.items[0]
    for judge in live_judges(inputs.settings):
        for scheme in inputs.settings.schemes:
            references = judge.references(item.fields)
            request = judge.request(scheme, item.content, scheme.orders[0], references)
            click.echo(f"\n{judge.name}, {scheme.name}, item {item.key}:\n{judge.show(request)}")


def _probe_judges(inputs: "Inputs") -> None:
    from blindcal.judges.keyring import Keyring
    from blindcal.judges.kinds import live_judges
    from blindcal.judges.probe import probe

    keyring, failed = Keyring(secret=""), False  # a config's keys are not encrypted
    for judge in live_judges(inputs.settings):
        for scheme in inputs.settings.schemes:
            found = probe(judge, scheme, keyring, like=(item.content for item in inputs.items))
            failed |= not found.ok
            click.echo(f"{judge.name}, {scheme.name}: {found.message}")
    if failed:
        raise SystemExit(1)
