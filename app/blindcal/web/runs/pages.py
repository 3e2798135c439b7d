"""The home page, the page of one run, and what an admin can do to a run."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import BlindcalError
from blindcal.generation.stalls import duration, stall_of
from blindcal.judges.estimate import money
from blindcal.runs import lifecycle
from blindcal.runs.practice import settings_with_practice
from blindcal.tuning.drift import stop_drift_checks
from blindcal.web.config_download import config_download
from blindcal.web.context import load_run, services
from blindcal.web.runs.builds import Build, begin_build, build_under_way, builds, is_being_closed
from blindcal.web.runs.parts import load_listed, page_of, results_of, run_context
from blindcal.web.studies.home import home_page

blueprint = Blueprint("runs", __name__)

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

blueprint.add_app_template_global(build_under_way)
blueprint.add_app_template_global(is_being_closed)
blueprint.add_app_template_filter(money)
blueprint.add_app_template_filter(duration)
blueprint.add_app_template_filter(stall_of)


@blueprint.get("/")
@allow(*Role)
def home() -> ResponseReturnValue:
    if signed_in_user().role == Role.ANNOTATOR:
        return redirect("/annotate")
    return home_page(request.args.get("q", "").strip(), request.args.get("page", 1, int))


@blueprint.route("/runs/<int:run_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def show(run_id: int) -> ResponseReturnValue:
    listed = load_listed(load_run(run_id).study_id)
    row = listed.run(run_id) or abort(404)
    if row.batch:
        return redirect(page_of(run_id))
    results = results_of(listed, [row])
    if request.method == "POST":
        return redirect(request.path)
    return render_template("web/runs/run.html", results=results, **run_context(listed, row))


@blueprint.get("/runs/<int:run_id>/config.yaml")
@allow(Role.ADMIN)
def config(run_id: int) -> Response:
    run = load_run(run_id)
    with current_database().read() as session:
        return config_download(settings_with_practice(session, run), run.study.name)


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
    begun = begin_build(load_run(run_id).id, action, signed_in_user().name)
    then = request.form.get("then")
    if begun.ends_in_time():
        return _after(begun, then)
    return redirect(url_for(".building", run_id=run_id, action=action, then=then))


@blueprint.get("/runs/<int:run_id>/building/<any(report, close):action>")
@allow(Role.ADMIN)
def building(run_id: int, action: str) -> ResponseReturnValue:
    run, begun = load_run(run_id), builds().get((run_id, action))
    is_over = begun is None or begun.outcome.done()
    if "X-Refresh" in request.headers:
        return {"over": is_over}
    if begun and not is_over:
        return render_template("web/runs/building.html", run=run, work=begun)
    return _after(begun, request.args.get("then")) if begun else redirect(page_of(run_id))


def _after(build: Build, then: str | None) -> ResponseReturnValue:
    run_id = build.run_id
    try:
        build.outcome.result()
    except BlindcalError as error:
        flash(error.message, "error")
        return redirect(page_of(run_id))
    if load_run(run_id).is_batch:
        return redirect(page_of(run_id))
    if then == "compare":
        return redirect(url_for("improving.compare", run_id=run_id))
    if then == "download":
        return redirect(url_for("exports.download", run_id=run_id, kind="delivered", suffix="csv"))
    return redirect(url_for("reports.latest_of_run", run_id=run_id))


def _perform(action: Callable[..., None], run_id: int) -> ResponseReturnValue:
    try:
        action(services(), load_run(run_id).id, signed_in_user().name)
    except BlindcalError as error:
        flash(error.message, "error")
    return redirect(page_of(run_id))
