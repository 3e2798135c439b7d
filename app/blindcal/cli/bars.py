"""A progress bar for each judge that is being called."""

from collections.abc import Iterable

import click
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TextColumn,
    TimeRemainingColumn,
)

from blindcal.generation.progress import JudgeProgress
from blindcal.library.observer import StallNews

MANY_CALLS = 10_000
"""Their replies take seconds to reduce to verdicts, while the bars stand full."""


def show_bars(updates: Iterable[list[JudgeProgress]]) -> None:
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[failed]} failed"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        refresh_per_second=2,
    )
    tasks: dict[int, TaskID] = {}
    judges: list[JudgeProgress] = []
    stalls, is_announced = StallNews(), False
    try:
        with bars:
            for judges in updates:
                for news in stalls.among(judges):
                    bars.console.out(news, highlight=False)
                for judge in (each for each in judges if not each.job.judge.members):
                    job = judge.job
                    if job.id not in tasks:
                        tasks[job.id] = bars.add_task(job.name, total=job.calls, failed=0)
                    bars.update(tasks[job.id], completed=job.answered, failed=judge.failed)
                calls = sum(each.job.calls for each in judges)
                if calls >= MANY_CALLS and bars.finished and not is_announced:
                    bars.console.out(f"Reading {calls:,} replies…", highlight=False)
                    is_announced = True
    finally:
        for judge in judges:
            for line in filter(None, [judge.used, *judge.warnings]):
                click.echo(f"{judge.job.name}: {line}", err=True)
