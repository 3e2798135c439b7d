import json
from pathlib import Path

import click

from blindcal.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("config", type=Path)
@click.option("--judge", help="Test this judge alone. Default: all of them.")
@click.option("--report", type=FILE, help="A report.json to use in place of the database.")
@click.option("--json", "json_file", type=FILE, help="Also write the result here, as JSON.")
@click.option("--markdown", type=FILE, help="Also append a summary here.")
@click.option(
    "--study", help="The study to read, by its name or as id:3. Default: the config's own."
)
def gate(
    config: Path,
    judge: str | None,
    report: Path | None,
    json_file: Path | None,
    markdown: Path | None,
    study: str | None,
) -> None:
    """Test CONFIG's judges against its requirements. Calls no judge.

    Exits 0 for pass, 1 for fail, 3 for inconclusive and 4 for stale.
    """
    from blindcal.cli.configs import load_inputs
    from blindcal.cli.terminal import show_table
    from blindcal.decisions.candidate import Candidate
    from blindcal.decisions.gate import EXIT_STATUS, as_markdown, worst
    from blindcal.environment import Environment
    from blindcal.overview import standings as gating
    from blindcal.report.schema import read_report
    from blindcal.runs.services import Services
    from blindcal.studies.lookup import find_study, study_to_read

    inputs = load_inputs(config, needs_keys=False)
    judges = {name: each for name, each in inputs.fingerprints.items() if judge in (None, name)}
    if not judges:
        raise InputError(
            f"There is no such judge. {config.name} has {', '.join(inputs.fingerprints) or 'none'}."
        )
    if report:
        candidates = [Candidate(*each) for each in judges.items()]
        found = gating.decisions(inputs.settings, candidates, [read_report(report)])
    else:
        services, name = Services.open(Environment.read()), inputs.settings.annotation_task_name
        with services.database.read() as session:
            own = find_study(session, study) if study else study_to_read(session, name)
        found = gating.gate(services, own.id if own else None, inputs.settings, judges)
    show_table(
        [dict(zip(("Judge", "Question", "Status", "Why"), each[:4], strict=True)) for each in found]
    )
    if json_file:
        result = {"status": worst(found), "decisions": [each._asdict() for each in found]}
        json_file.write_text(json.dumps(result, indent=1) + "\n")
    if markdown:
        with markdown.open("a", encoding="utf-8") as file:
            file.write(as_markdown(found))
    click.get_current_context().exit(EXIT_STATUS[worst(found)])
