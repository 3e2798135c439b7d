"""The list of studies, and the page of one run."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, Response, abort, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import BlindcalError
from blindcal.exports.config_file import portable_yaml
from blindcal.generation.stalls import duration, stall_of
from blindcal.judges.estimate import money
from blindcal.messages import message
from blindcal.overview.runs import (
    RunOverview,
    held_up_run_ids,
    latest_report_ids,
    overview_of,
    runs_by_study,
)
from blindcal.runs import lifecycle
from blindcal.runs.models import Phase, Run
from blindcal.runs.reports import make_report, output_folder
from blindcal.studies.lookup import titles
from blindcal.tuning.drift import checks_at_work, stop_drift_checks
from blindcal.web.context import load_run, services

blueprint = Blueprint("runs", __name__)

PHASE_TITLES = {
    Phase.SETUP: message("phase_setup", "Set-up"),
    Phase.GENERATING: message("phase_generating", "Judging"),
    Phase.HUMAN_CALIBRATION: message("phase_human_calibration", "Labelling"),
    Phase.REPORT: message("phase_report", "Report"),
    Phase.COMPLETED: message("phase_completed", "Completed"),
}
JUDGE_ACTIONS: dict[str, Callable[..., None]] = {
    "pause": lifecycle.pause,
    "resume": lifecycle.resume,
    "drop": lifecycle.drop,
}
ACTIONS: dict[str, Callable[..., None]] = {
    "start": lifecycle.start,
    "pause": lifecycle.pause,
    "resume": lifecycle.resume,
    "cancel": lifecycle.cancel,
    "proceed": lifecycle.go_on_without_missing,
    "reopen": lifecycle.open_labelling,
    "stop": lifecycle.stop_labelling,
    "finish": lifecycle.finish,
    "stop_drift": stop_drift_checks,
}

blueprint.add_app_template_filter(money)
blueprint.add_app_template_filter(duration)
blueprint.add_app_template_filter(stall_of)


@blueprint.get("/")
@allow(*Role)
def home() -> ResponseReturnValue:
    user = signed_in_user()
    if user.role == Role.ANNOTATOR:
        return redirect("/annotate")
    with current_database().read() as session:
        studies, reports = runs_by_study(session, user), latest_report_ids(session, user)
        held_up, names = held_up_run_ids(session), titles(session)
    return render_template(
        "web/runs/home.html",
        studies=studies,
        titles=names,
        reports=reports,
        held_up=held_up,
        phases=PHASE_TITLES,
    )


@blueprint.get("/runs/<int:run_id>")
@allow(Role.ADMIN)
def show(run_id: int) -> str:
    now = _overview_of(run_id)
    folder = output_folder(services(), now.run)
    with current_database().read() as session:
        drift = checks_at_work(session, run_id)
    return render_template(
        "web/runs/run.html", drift=drift, now=now, phases=PHASE_TITLES, folder=folder
    )


@blueprint.get("/runs/<int:run_id>/config.yaml")
@allow(Role.ADMIN)
def config(run_id: int) -> Response:
    text = portable_yaml(load_run(run_id).settings)
    return Response(
        text, mimetype="application/yaml", headers={"Content-Disposition": "attachment"}
    )


@blueprint.post(f"/runs/<int:run_id>/<any({', '.join(ACTIONS)}):action>")
@allow(Role.ADMIN)
def act(run_id: int, action: str) -> ResponseReturnValue:
    return _perform(ACTIONS[action], run_id)


@blueprint.post(f"/runs/<int:run_id>/judges/<int:job_id>/<any({', '.join(JUDGE_ACTIONS)}):action>")
@allow(Role.ADMIN)
def act_on_judge(run_id: int, job_id: int, action: str) -> ResponseReturnValue:
    return _perform(partial(JUDGE_ACTIONS[action], job_id=job_id), run_id)


@blueprint.post("/runs/<int:run_id>/<any(report, close):action>")
@allow(Role.ADMIN)
def build(run_id: int, action: str) -> ResponseReturnValue:
    try:
        make_report(services(), load_run(run_id).id, signed_in_user().name, close=action == "close")
    except BlindcalError as error:
        flash(error.message, "error")
        return redirect(url_for(".show", run_id=run_id))
    return redirect(url_for("reports.latest_of_run", run_id=run_id))


def _perform(action: Callable[..., None], run_id: int) -> ResponseReturnValue:
    try:
        action(services(), load_run(run_id).id, signed_in_user().name)
    except BlindcalError as error:
        flash(error.message, "error")
    return redirect(url_for(".show", run_id=run_id))


def _overview_of(run_id: int) -> RunOverview:
    with current_database().read() as session:
        return overview_of(session, session.get(Run, run_id) or abort(404))
