from pathlib import Path

import click


@click.command()
@click.argument("config", type=Path)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where to write the three output files.",
)
@click.option(
    "--without-missing",
    is_flag=True,
    help="If calls still fail, go on without them. The report counts them.",
)
@click.option(
    "--study",
    help="The study to add the run to, by its name or as id:3. Default: the config's own.",
)
def run(config: Path, out: Path | None, without_missing: bool, study: str | None) -> None:
    """Run CONFIG without a browser: judge, sample and, given labels, report.

    The same config resumes the same run. A changed one starts a new run in the same study.
    """
    from blindcal.cli.configs import (
        OPERATOR,
        default_output_dir,
        load_inputs,
        study_to_join,
        warn_if_stale,
    )
    from blindcal.cli.terminal import show_outcome, watch_judges, working
    from blindcal.environment import Environment
    from blindcal.runs.headless import conclude, generate
    from blindcal.runs.services import Services
    from blindcal.runs.setup import create_run

    inputs = load_inputs(config)
    for note in inputs.notes:
        click.echo(note)
    services = Services.open(Environment.read())
    study_id = study_to_join(services, inputs.settings, study)
    with working(f"Storing {len(inputs.items):,} items"):
        run_id = create_run(
            services, inputs, OPERATOR, out or default_output_dir(inputs), into=study_id
        )
    settings, fingerprints = inputs.settings, inputs.fingerprints
    del inputs  # a large study's items need not stay in memory while judges work
    watch_judges(generate(services, run_id, OPERATOR, without_missing=without_missing))
    outcome = conclude(services, run_id, OPERATOR)
    show_outcome(outcome, config)
    warn_if_stale(services, outcome.run.study_id, settings, fingerprints)
