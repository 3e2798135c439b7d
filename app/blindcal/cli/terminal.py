"""How a run looks in the terminal."""

import shlex
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.console import Console
from rich.table import Table

from blindcal import garbage
from blindcal.cli.spinner import spinner
from blindcal.library.observer import Observer
from blindcal.report.files import WrittenReport

if TYPE_CHECKING:  # an audit loads no database code
    from blindcal.generation.progress import JudgeProgress
    from blindcal.runs.headless import RunOutcome


class Terminal(Observer):
    actor = "command line"

    def note(self, text: str) -> None:
        click.echo(text)

    def aside(self, text: str) -> None:
        click.echo(text, err=True)

    def warn(self, text: str) -> None:
        click.echo(f"Warning: {text}", err=True)

    @contextmanager
    def working(self, what: str) -> Iterator[None]:
        with spinner(what), garbage.loading():
            yield

    def watch(self, updates: Generator[list["JudgeProgress"]]) -> None:
        with closing(updates):
            # Recorded replies are reduced to verdicts before the first update.
            with spinner("Reading the stored replies"):
                first = [*islice(updates, 1)]
            if first:
                from blindcal.cli.bars import show_bars

                show_bars(chain(first, updates))


def show_outcome(outcome: "RunOutcome", config: Path) -> None:
    run, labelling = outcome.run, outcome.labelling
    click.echo(f"{run.study.name}, run {run.number}: {run.phase}")
    if written := outcome.written:
        show_report(written)
    if outcome.report and not labelling.complete:
        click.echo(
            "These files hold verdicts on items that still need labels. Do not show them to raters."
        )
    if run.decided_at:
        click.echo(
            f"Every judge is decided, at the planned check on {run.decided_at:,} items, so you can "
            "stop labelling.\nTo close labelling, run\n"
            f"  blindcal serve {shlex.quote(str(config))}\n"
            "and choose “Stop and see the report”. To go on, open /annotate."
        )
    elif not labelling.complete:
        click.echo(
            f"People have given {labelling.done:,} of {labelling.wanted:,} labels. To label, run\n"
            f"  blindcal serve {shlex.quote(str(config))}\n"
            "and open /annotate, or list files of labels under judge_calibration.human.labels."
        )


def show_report(written: WrittenReport) -> None:
    from blindcal.report.summary import answers, details, headline_rows

    report, folder, files = written
    for line in answers(report):
        click.echo(line)
    show_table(headline_rows(report))
    for line in details(report):
        click.echo(line)
    click.echo(f"Report: {folder / files.report_html}")
    click.echo(f"In the same folder: {files.report_json} and {files.labels}")


def show_table(rows: list[dict[str, str]]) -> None:
    if rows:
        table = Table(*rows[0], box=None)
        for row in rows:
            table.add_row(*row.values())
        console = Console(markup=False, emoji=False)
        if not console.is_terminal:
            console.width = 200  # a log has no edge to wrap at
        console.print(table)
