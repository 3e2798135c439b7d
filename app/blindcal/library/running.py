"""Runs a config without a browser."""

from collections.abc import Mapping
from contextlib import closing, nullcontext
from os import PathLike
from pathlib import Path

from sqlalchemy.exc import OperationalError

from blindcal.db.database import explain
from blindcal.decisions.white_space import white_space_slip
from blindcal.environment import Environment
from blindcal.errors import BlindcalError
from blindcal.judges.base import Judge
from blindcal.library.configs import default_output_dir, load_inputs, study_to_join
from blindcal.library.observer import Observer
from blindcal.library.report import Report
from blindcal.library.wording import errors_in_python
from blindcal.messages import message
from blindcal.overview.standings import gate
from blindcal.runs.creation.prompt_language import as_in_study
from blindcal.runs.creation.setup import create_run
from blindcal.runs.headless import RunOutcome, about_unreadable, conclude, generate
from blindcal.runs.models import Run
from blindcal.runs.repairs import asking_again
from blindcal.runs.results.current_report import current_reports
from blindcal.runs.services import Services

IS_STALE = message("judge_is_stale", "{judge} is stale. {reason}")
ALL_NEW_CALLS = message("judge_is_new", "{judge} cannot reuse the calibrated replies. {reason}")


def run(
    config: str | PathLike[str] | Mapping[str, object],
    *,
    out: str | PathLike[str] | None = None,
    without_missing: bool = False,
    study: str | None = None,
    ask_again: bool = False,
    show_unreadable: bool = False,
) -> Report:
    """Judge, sample and report, as `blindcal run` does. `config` is a YAML file or a dict.

    In a dict, a data frame or a list of dicts may take the place of a file.
    Replies are kept in the data folder, so the same config resumes and pays for no call twice.
    Raises `BlindcalError` if the run cannot finish, or if there are no human labels yet.
    """
    from blindcal.library.tables import tables_as_files  # the command needs no data frames

    loaded = tables_as_files(config) if isinstance(config, Mapping) else nullcontext(Path(config))
    folder = None if out is None else Path(out)
    try:
        with errors_in_python(), loaded as source:
            options = without_missing, study, ask_again, show_unreadable
            return Report(run_config(source, Observer(), folder, *options).written)
    except OperationalError as error:
        raise BlindcalError(explain(error)) from None


def run_config(
    config: Path | Mapping[str, object],
    observer: Observer,
    out: Path | None,
    without_missing: bool,
    study: str | None,
    ask_again: bool = False,
    show_unreadable: bool = False,
) -> RunOutcome:
    inputs, actor = load_inputs(config, observer), observer.actor
    for note in inputs.notes:
        observer.note(note)
    with observer.working("Opening the database"):
        services = Services.open(Environment.read())
    with closing(services.database):
        study_id = study_to_join(services, inputs.settings, study, observer)
        inputs = as_in_study(services, inputs, study_id)
        _warn_of_white_space(services, study_id, inputs.judges, observer)
        with observer.working(f"Storing {len(inputs.items):,} items"):
            folder = out or default_output_dir(inputs)
            run_id = create_run(services, inputs, actor, folder, into=study_id)
        settings, fingerprints = inputs.settings, inputs.fingerprints
        del inputs  # a large study's items need not stay in memory while judges work
        if ask_again:
            run_id = ask_again_if_unreadable(services, run_id, observer)
        observer.watch(
            generate(services, run_id, actor, without_missing=without_missing, show=show_unreadable)
        )
        for line in about_unreadable(services, run_id, show=show_unreadable):
            observer.warn(line)
        with observer.working("Building the report"):
            outcome = conclude(services, run_id, actor)
        if settings.judge_calibration.models:  # a recorded judge cannot change by itself
            for each in gate(services, outcome.run.study_id, settings, fingerprints):
                if each.has_changed_itself:
                    observer.warn(IS_STALE(judge=each.judge, reason=each.reason))
    return outcome


def _warn_of_white_space(
    services: Services, study_id: int | None, judges: list[Judge], observer: Observer
) -> None:
    if study_id is None:
        return
    with services.database.read() as session:
        reports = [each.document for each in current_reports(session, study_id)]
    for judge in judges:
        if slip := white_space_slip(judge, reports):
            observer.warn(ALL_NEW_CALLS(judge=judge.name, reason=slip))


def ask_again_if_unreadable(services: Services, run_id: int, observer: Observer) -> int:
    with services.database.read() as session:
        calls = asking_again.calls_to_ask_again(session, session.get_one(Run, run_id))
    if not calls.unreadable:
        observer.aside(asking_again.NOTHING_TO_ASK)
        return run_id
    observer.aside(asking_again.ASKING_AGAIN(count=calls.total))
    return asking_again.ask_again(services, run_id, observer.actor)
