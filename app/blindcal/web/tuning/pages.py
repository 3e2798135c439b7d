"""What an admin can do with a judge once its report is in."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.generation.jobs import job_named
from blindcal.messages import message
from blindcal.runs.current_report import current_report
from blindcal.runs.models import Run
from blindcal.tuning import drift, successors
from blindcal.tuning.workload import workload_of_new_version
from blindcal.web.context import load_run, services
from blindcal.web.reports.consent import disclose, record_shown
from blindcal.web.reports.images import display_for

blueprint = Blueprint("improving", __name__, url_prefix="/runs/<int:run_id>")
admins = allow(Role.ADMIN)

MOST_SHOWN = 50
NEEDS_REPORT = message(
    "improving_needs_report",
    "The prompt editor shows a judge’s mistakes, which a report finds. Build this run’s report "
    "first.",
)


@blueprint.route("/improve", methods=["GET", "POST"])
@admins
def improve(run_id: int) -> ResponseReturnValue:
    from blindcal.tuning.versions import example_from  # SciPy is slow to load

    run, judge, problem = load_run(run_id), request.args.get("judge", ""), None
    with current_database().read() as session:
        job = job_named(session, run_id, judge)
        written = job.judge.live().prompt()
        report = current_report(session, run_id) or abort(404, NEEDS_REPORT)
        workload = workload_of_new_version(session, run, job)
        by_question = report.stored.disagreements.items()
    errors = [(name, each) for name, some in by_question for each in some if each.judge == judge]
    shown, ticked = errors[:MOST_SHOWN], request.form.getlist("anchors", int)
    keys = {each.item for _, each in shown}
    prompt = request.form.get("prompt", written.text).replace("\r\n", "\n")
    if "prompt" in request.form:
        examples = {
            each.item: example_from(each.text, run.settings.item_properties.part_formats)
            for at, (_, each) in enumerate(shown)
            if at in ticked and each.text and not each.text.content.images
        }
        try:
            actor = signed_in_user().name
            return _to_run(successors.improve(services(), run, judge, prompt, examples, actor))
        except InputError as error:
            problem = error.message
        record_shown(run, sights.DISAGREEMENTS, keys)
    elif question := disclose(run, sights.DISAGREEMENTS, keys):
        return question
    page = render_template(
        "web/tuning/improve.html",
        run=run,
        job=job,
        report=report.document,
        workload=workload,
        prompt=prompt,
        problem=problem,
        shown=shown,
        display=display_for(run),
        ticked=ticked,
        error_count=len(errors),
    )
    return page, 400 if problem else 200


@blueprint.route("/compare", methods=["GET", "POST"])
@admins
def compare(run_id: int) -> ResponseReturnValue:
    from blindcal.tuning.comparison import compare_with_parent

    run = load_run(run_id)
    with current_database().read() as session:
        found = compare_with_parent(session, run)
    listed, group = found.to_list(request.args.get("question", ""), request.args.get("show", ""))
    keys = {each.key for each in found.questions[listed].groups[group]}
    return disclose(run, sights.COMPARISON, keys) or render_template(
        "web/tuning/compare.html",
        run=run,
        listed=listed,
        group=group,
        display=display_for(run),
        **vars(found),
    )


@blueprint.post("/label-the-rest")
@admins
def label_the_rest(run_id: int) -> ResponseReturnValue:
    judge = request.form.get("judge", "")
    return _to_run(
        successors.label_the_rest(services(), load_run(run_id), judge, signed_in_user().name)
    )


@blueprint.post("/recalibrate")
@admins
def recalibrate(run_id: int) -> ResponseReturnValue:
    judge = request.form.get("judge", "")
    return _to_run(
        successors.recalibrate(services(), load_run(run_id), judge, signed_in_user().name)
    )


@blueprint.post("/fresh-sample")
@admins
def fresh_sample(run_id: int) -> ResponseReturnValue:
    run, hold_out = load_run(run_id), "hold_out" in request.form
    return _to_run(
        successors.fresh_sample(services(), run, signed_in_user().name, hold_out=hold_out)
    )


@blueprint.post("/drift")
@admins
def check_drift(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    drift.start_drift_check(services(), run, request.form.get("judge", ""))
    return _to_drift_checks(run)


@blueprint.post("/drift/stop")
@admins
def stop_drift(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    drift.stop_drift_checks(services(), run.id, signed_in_user().name)
    return _to_drift_checks(run)


@blueprint.post("/seal/open")
@admins
def open_seal(run_id: int) -> ResponseReturnValue:
    from blindcal.tuning.holdout_test import open_holdout

    open_holdout(services(), load_run(run_id), request.form.get("judge", ""), signed_in_user().name)
    return redirect(url_for("reports.latest_of_run", run_id=run_id))


@blueprint.post("/seal/replace")
@admins
def replace_seal(run_id: int) -> ResponseReturnValue:
    from blindcal.tuning.holdout_test import replace_holdout

    new_id = replace_holdout(services(), load_run(run_id), signed_in_user().name)
    flash(
        message(
            "holdout_replaced",
            "The held-out test set is replaced. This run draws the new items for people to label.",
        ),
        "success",
    )
    return _to_run(new_id)


def _to_drift_checks(run: Run) -> ResponseReturnValue:
    judge = request.form.get("judge")
    tab = url_for("improve_tab.show", study_id=run.study_id, run=run.id, judge=judge)
    return redirect(f"{tab}#drift")


def _to_run(run_id: int) -> ResponseReturnValue:
    return redirect(url_for("runs.show", run_id=run_id))
