"""What an admin can do with a judge once its report is in."""

from flask import Blueprint, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.messages import message
from blindcal.runs.models import Run
from blindcal.tuning import drift, successors
from blindcal.tuning.prompt_text import has_texts
from blindcal.web.context import load_run, services
from blindcal.web.tuning import editor

blueprint = Blueprint("improving", __name__, url_prefix="/runs/<int:run_id>")
admins = allow(Role.ADMIN)

blueprint.add_app_template_test(has_texts, "editable")
blueprint.add_url_rule("/improve", view_func=admins(editor.improve), methods=["GET", "POST"])
blueprint.add_url_rule("/compare", view_func=admins(editor.compare), methods=["GET", "POST"])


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
def open_test_set(run_id: int) -> ResponseReturnValue:
    from blindcal.tuning.holdout_test import open_holdout

    open_holdout(services(), load_run(run_id), request.form.get("judge", ""), signed_in_user().name)
    return redirect(url_for("reports.latest_of_run", run_id=run_id))


@blueprint.post("/seal/replace")
@admins
def replace_test_set(run_id: int) -> ResponseReturnValue:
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
