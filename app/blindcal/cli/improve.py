from contextlib import closing
from pathlib import Path

import click

from blindcal.cli.paths import FOLDER
from blindcal.cli.signals import sigterm_as_interrupt


@click.command()
@click.argument("config", type=Path)
@click.option("--judge", metavar="NAME", help="The judge to improve, if the config has several.")
@click.option(
    "--max-calls",
    type=click.IntRange(min=0),
    metavar="N",
    help="A hard cap on the judge's calls. Default: enough for about six prompts.",
)
@click.option(
    "--out",
    type=FOLDER,
    metavar="DIR",
    help="Where to write prompt.txt. Default: the config's output.dir.",
)
@click.option("--estimate", is_flag=True, help="Only print the estimate. No call is made.")
@click.option(
    "--test",
    is_flag=True,
    help="Then test the new version on the held-out set. Every report counts that opening.",
)
@click.option(
    "--study", help="The study to search in, by name or as id:3. Default: the config's own study."
)
def improve(
    config: Path,
    judge: str | None,
    max_calls: int | None,
    out: Path | None,
    estimate: bool,
    test: bool,
    study: str | None,
) -> None:
    """Search for a better prompt for a judge of CONFIG, and store it as a new version.

    The config's optimizer writes prompts from the judge's mistakes on the labelled items. The
    same command resumes a stopped search, and pays for no reply twice.
    """
    from blindcal.cli import search_config, searching
    from blindcal.cli.terminal import Terminal
    from blindcal.environment import Environment
    from blindcal.errors import InputError
    from blindcal.library.configs import default_output_dir, load_inputs
    from blindcal.runs.creation.prompt_language import as_in_study
    from blindcal.runs.models import Run
    from blindcal.runs.services import Services
    from blindcal.studies.lookup import find_study, study_to_read
    from blindcal.tuning.holdout_test import NO_HOLDOUT
    from blindcal.tuning.search.control import start_search
    from blindcal.tuning.search.plan import plan_search

    terminal = Terminal()
    inputs = load_inputs(config, terminal)
    search_config.judge_to_improve(inputs, judge)  # before a data folder is made
    folder = out or default_output_dir(inputs)
    services = Services.open(Environment.read())
    with closing(services.database):
        with services.database.read() as session:
            name = inputs.settings.annotation_task_name
            found = find_study(session, study) if study else study_to_read(session, name)
        inputs = as_in_study(services, inputs, found.id if found else None)
        own, settings = search_config.judge_to_improve(inputs, judge), inputs.settings
        with services.database.read() as session:
            run, name = search_config.run_to_improve(
                session, found.id if found else None, settings, own
            )
        search_config.take_over(services, run.id, name, inputs, own)
        with services.database.read() as session:
            run = session.get_one(Run, run.id)
            plan = plan_search(session, run, name, max_calls)
        if plan.refusal or (test and not plan.has_holdout):
            raise InputError(plan.refusal or NO_HOLDOUT)
        searching.show_plan(plan, run, settings)
        if estimate:
            return
        searching.make_folder(folder)
        search_id = start_search(
            services,
            run.id,
            name,
            terminal.actor,
            max_calls,
            output_dir=folder / "suggested",
            is_operator=True,
        )
        with sigterm_as_interrupt():
            state = searching.watch(services, search_id)
            searching.show_result(state, own, folder)
            if state.result_run_id:
                searching.show_version(services, state.result_run_id, name, plan, test=test)
