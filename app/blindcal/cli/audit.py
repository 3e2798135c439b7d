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
    from blindcal.cli.terminal import Terminal, show_report
    from blindcal.formats.sheet import Layout, Sheet
    from blindcal.library.auditing import audited

    sheet = Sheet(file, Layout([*humans], [*judges], id_column, text, length, scores, kind))
    with audited(sheet, Terminal(), out) as outcome:
        show_report(outcome)
