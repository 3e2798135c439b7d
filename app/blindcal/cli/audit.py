import shlex
from functools import partial
from pathlib import Path
from typing import Any

import click

from blindcal import garbage
from blindcal.cli.paths import FOLDER
from blindcal.cli.signals import sigterm_as_interrupt


def _pairs(
    example: str, _context: object, option: click.Parameter, given: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    """The last = divides them, so the left side may hold one, as in `>=3=pass`."""
    pairs = tuple(each.rpartition("=")[::2] for each in given)
    if not all(left.strip() for left, _ in pairs):
        raise click.BadParameter(
            f"Write it as {option.metavar}, such as {option.opts[0]} {example}."
        )
    return pairs


@click.command()
@click.argument("file", type=Path)
@click.option(
    "--human",
    "humans",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="The column with one person's labels. Repeatable.",
)
@click.option(
    "--judge",
    "judges",
    multiple=True,
    required=True,
    metavar="COLUMN",
    help="The column with one judge's labels or scores. Repeatable.",
)
@click.option("--id", metavar="COLUMN", help="The column with the id of each item.")
@click.option("--text", metavar="COLUMN", help="The column with the text that was judged.")
@click.option(
    "--reason",
    "reasons",
    multiple=True,
    metavar="COLUMN",
    help="The column with a judge's reasons. Give one for each --judge, in order.",
)
@click.option(
    "--system",
    metavar="COLUMN",
    help="The column that names who wrote the text, to compare systems.",
)
@click.option(
    "--group",
    metavar="COLUMN",
    help="The column that related rows share, such as an input's id. Intervals allow for it, and "
    "systems are paired by it.",
)
@click.option(
    "--slice",
    "slices",
    multiple=True,
    metavar="COLUMN",
    help="A column to break the results down by. Repeatable.",
)
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
@click.option(
    "--rows", metavar="PATH", help="Where the list of rows is in a JSON file, such as data.results."
)
@click.option(
    "--length", metavar="COLUMN", help="The column with the text's length, to measure length bias."
)
@click.option(
    "--score",
    "scores",
    multiple=True,
    metavar="COLUMN",
    help="The column with the score behind a judge's labels, to measure length bias. "
    "Give one for each --judge, in order.",
)
@click.option(
    "--positive",
    metavar="LABEL",
    help="For a --judge of scores: the label that a high score means.",
)
@click.option(
    "--threshold",
    metavar="NUMBER",
    help="For a --judge of scores: the lowest positive score. Default: auto, which fits it.",
)
@click.option(
    "--type",
    "kind",
    type=click.Choice(["radio", "likert"]),
    help="Single choice or rating scale. Default: guessed from the labels.",
)
@click.option(
    "--map",
    "mapping",
    multiple=True,
    callback=partial(_pairs, "bad=fail"),
    metavar="FROM=TO",
    help="Count the label FROM as TO. An empty TO means no label. Repeatable.",
)
@click.option(
    "--require",
    "requirements",
    multiple=True,
    callback=partial(_pairs, "min_kappa=0.7"),
    metavar="KEY=VALUE",
    help="Set a requirement, such as min_kappa=0.7 or min_recall.fail=0.9. Repeatable.",
)
@click.option(
    "--out",
    type=FOLDER,
    default="judge_calibration_output",
    show_default=True,
    metavar="DIR",
    help="Where to write the report.",
)
@click.option(
    "--language",
    default="en",
    show_default=True,
    metavar="CODE",
    help="The language of the report files, such as zh.",
)
def audit(
    file: Path, humans: tuple[str, ...], judges: tuple[str, ...], out: Path, **options: Any
) -> None:
    """Compare judges with human labels that are already in one table.

    FILE has a row for each item, and a column for each person and each judge. Only the report is
    saved.
    """
    with garbage.loading():
        from blindcal.cli.terminal import Terminal, show_report
        from blindcal.formats.label_matching import PossibleFailures, UnclearLabels
        from blindcal.formats.sheet import Layout, Sheet
        from blindcal.formats.sheet.scores import UnclearDirection
        from blindcal.library.sheets import audited
        from blindcal.messages import message
    garbage.skip_at_exit()

    layout = Layout([*humans], [*judges], **options)
    try:
        with sigterm_as_interrupt():
            with Terminal().working("Reading the table"):
                sheet = Sheet(file, layout)
            with audited(sheet, Terminal(), out, file.parent) as written:
                show_report(written)
    except UnclearDirection as error:
        advice = message("positive_in_command", "Name that label with --positive LABEL.")
        raise error.with_advice(advice) from None
    except PossibleFailures as error:
        advice = message(
            "map_failures_in_command",
            "For “no label”, add {drop}\nTo count it as it is, add {keep}",
            drop=" ".join(f"--map {shlex.quote(f'{each}=')}" for each in error.values),
            keep=" ".join(f"--map {shlex.quote(f'{each}={each}')}" for each in error.values),
        )
        raise error.with_advice(advice) from None
    except UnclearLabels as error:
        advice = message(
            "map_labels_in_command",
            "Use --map FROM=TO to say what each label means. Leave TO empty for “no label”. "
            "To keep a label as it is, map it to itself.",
        )
        raise error.with_advice(advice) from None
