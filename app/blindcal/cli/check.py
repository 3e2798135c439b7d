from collections.abc import Sequence
from pathlib import Path

import click


@click.command()
@click.argument("config", type=Path)
def check(config: Path) -> None:
    """Validate CONFIG and its data, and estimate the calls and their cost. Calls no judge."""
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
