import tempfile
from contextlib import closing
from pathlib import Path

import click

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--human",
    "humans",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="A person's labels. Repeatable.",
)
@click.option(
    "--judge",
    "judges",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="A judge's labels. Repeatable.",
)
@click.option("--id", "id_column", metavar="COLUMN", help="Names each item.")
@click.option("--text", metavar="COLUMN", help="The text that was judged.")
@click.option("--length", metavar="COLUMN", help="Its length, for the length audit.")
@click.option(
    "--score",
    "scores",
    multiple=True,
    metavar="COLUMN",
    help="Each judge's continuous score, in order.",
)
@click.option(
    "--type", "kind", type=click.Choice(["radio", "likert"]), help="Default: by the labels."
)
@click.option(
    "--out",
    type=FOLDER,
    default="judge_calibration_output",
    show_default=True,
    metavar="DIR",
    help="Where to write the report.",
)
def audit(
    file: Path,
    humans: tuple[str, ...],
    judges: tuple[str, ...],
    id_column: str | None,
    text: str | None,
    length: str | None,
    scores: tuple[str, ...],
    kind: str | None,
    out: Path,
) -> None:
    """Report on FILE, a table with a column for each rater. Keeps nothing but the report."""
    from blindcal.cli.configs import OPERATOR
    from blindcal.cli.terminal import show_report, working
    from blindcal.environment import Environment
    from blindcal.formats.sheet import Layout, Sheet
    from blindcal.runs import audit as auditing
    from blindcal.runs.services import Services

    sheet = Sheet(file, Layout([*humans], [*judges], id_column, text, length, scores, kind))
    click.echo("\n".join(sheet.assumptions))
    with tempfile.TemporaryDirectory() as scratch, working("Building the report"):
        services = Services.open(Environment(Path(scratch), f"sqlite:///{scratch}/audit", "", None))
        with closing(services.database):
            outcome = auditing.audit(services, sheet, OPERATOR, out)
    show_report(outcome)
