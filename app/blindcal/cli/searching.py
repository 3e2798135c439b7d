"""How a prompt search looks in the terminal."""

import time
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from blindcal.analysis.phrases import estimate
from blindcal.cli.search_config import write_prompt
from blindcal.cli.terminal import Terminal, show_table
from blindcal.config.settings import Settings
from blindcal.db.database import patiently
from blindcal.errors import BlindcalError, writing_to
from blindcal.judges.base import LiveJudge
from blindcal.judges.estimate import money
from blindcal.messages import message, sentences
from blindcal.runs.headless import conclude, generate
from blindcal.runs.models import Run
from blindcal.runs.searches import SearchStatus
from blindcal.runs.services import Services
from blindcal.tuning.holdout_test import open_holdout
from blindcal.tuning.search.control import NOTHING_BETTER, SearchState, cancel_search, search_state
from blindcal.tuning.search.plan import SearchPlan
from blindcal.tuning.search.runner import SearchRunner

POLL_SECONDS = 0.2
STOPPED = message("search_was_stopped", "The search was stopped.")
TO_RESUME = message("search_to_resume", "Every reply is kept. Run the command again to continue.")


def show_plan(plan: SearchPlan, run: Run, settings: Settings) -> None:
    click.echo(
        f"Searching for a better prompt for {plan.judge}, from run {run.number}.\n"
        f"The writer is {plan.writer} at {plan.writer_address}. It may be sent "
        f"{plan.writing_items:,} working items, with their human labels and notes.\n"
        f"Another {plan.choosing_items:,} working items choose the best prompt.\n"
        f"Judge: at most {plan.estimate}. "
        f"Of those calls, {plan.reserved_calls:,} are kept for the new version.\n"
        f"Writer: at most {plan.writer_estimate}."
    )
    if plan.budget_left is not None:
        click.echo(f"Left of the run's budget: {money(max(plan.budget_left, 0))}.")
    if settings.judge_calibration.requirements != run.settings.judge_calibration.requirements:
        Terminal().warn(
            f"The search follows the requirements of run {run.number}, which differ from the "
            "config's. To use the config's, first run it with `blindcal run`."
        )
    if plan.warning:
        Terminal().warn(
            f"{plan.warning} In the config, that is sampling: {{fresh: true, test_share: 0.3}}."
        )


def make_folder(folder: Path) -> None:
    """Before any call is paid for."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


def watch(services: Services, search_id: int) -> SearchState:
    """Run the search, or follow it if a server has taken it. Ctrl+C cancels it."""

    def read() -> SearchState:
        with services.database.read() as session:
            return search_state(session, search_id)

    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("calls, {task.description}")
    bar, tried = (
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal),
        0,
    )
    with SearchRunner(services, only=search_id), bar:
        try:
            task = bar.add_task("")
            while (state := patiently(read)).is_active:
                step = "judging the sample" if state.is_finishing else f"prompt {state.candidates}"
                bar.update(
                    task, description=step, completed=state.calls_used, total=state.max_calls
                )
                if state.candidates > tried and not console.is_terminal:
                    tried, calls = state.candidates, f"{state.calls_used:,} of {state.max_calls:,}"
                    click.echo(f"Trying prompt {tried}. Calls so far: {calls}.", err=True)
                time.sleep(POLL_SECONDS)
        except KeyboardInterrupt:
            cancel_search(services, search_id)
    return read()


def show_result(state: SearchState, judge: LiveJudge, folder: Path) -> None:
    cost = "" if state.spent is None else f" Cost: {money(state.spent)}."
    click.echo(
        f"Prompts tried: {state.candidates:,}. Judge's calls: {state.calls_used:,} of "
        f"{state.max_calls:,}. Writer's calls: {state.writer_calls:,}.{cost}"
    )
    is_done = state.status == SearchStatus.DONE
    if is_done and state.note:
        click.echo(state.note)
    if state.best_texts:
        click.echo("On the items that chose the new prompt, which overestimate it:")
        show_table(
            [
                {
                    "Question": each.question,
                    "Figure": str(each.title),
                    "Before": str(estimate(each.before, is_share=each.is_share)),
                    "After": str(estimate(each.after, is_share=each.is_share)),
                    "Items": f"{each.after.n:,}",
                }
                for each in state.figures
            ]
        )
        path = write_prompt(folder, judge, state.best_texts)
        click.echo(f"{'New prompt' if is_done else 'Best prompt so far'}: {path}")
    if not is_done:
        why = state.note if state.status == SearchStatus.FAILED else STOPPED
        raise BlindcalError(sentences(why, TO_RESUME))
    if state.found_nothing:
        click.echo(NOTHING_BETTER)
        if (folder / "prompt.txt").exists():
            click.echo(f"{folder / 'prompt.txt'} is not from this search.")


def show_version(
    services: Services, run_id: int, judge: str, plan: SearchPlan, *, test: bool
) -> None:
    actor = Terminal.actor
    for _ in generate(services, run_id, actor, without_missing=True):
        pass  # it has calls left only for items that the model refuses
    outcome = conclude(services, run_id, actor)
    if test:
        open_holdout(services, outcome.run, judge, actor)
        outcome = conclude(services, run_id, actor)
    click.echo(f"It is stored as run {outcome.run.number}, and marked as tuned.")
    if outcome.report:
        for (question, name), verdict in outcome.report.verdicts.items():
            if name == judge:
                click.echo(f"{question}: {verdict.standing}. {verdict.reason}")
        files = outcome.run.settings.judge_calibration.output.files
        click.echo(f"Report: {outcome.folder / files.report_html}")
    if not plan.has_holdout:
        click.echo("It can pass only on a fresh sample. Draw one on the study's Improve tab.")
    elif not test:
        click.echo("To test it on the held-out set, run the same command with --test.")
