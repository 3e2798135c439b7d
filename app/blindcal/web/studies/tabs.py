"""The tabs of a study."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import func, select

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.overview.runs import find_run
from blindcal.report.models import StoredReport
from blindcal.web.context import load_study

blueprint = Blueprint("tabs", __name__, url_prefix="/studies/<int:study_id>")
admins, readers = allow(Role.ADMIN), allow(Role.ADMIN, Role.RESEARCHER)


@blueprint.get("/report")
@readers
def report(study_id: int) -> ResponseReturnValue:
    study = load_study(study_id)
    with current_database().read() as session:
        newest = session.scalar(select(func.max(StoredReport.id)).filter_by(study_id=study.id))
    if newest is None:
        return render_template("web/studies/no_report.html", study=study)
    return redirect(url_for("reports.show", report_id=newest))


@blueprint.get("/runs")
@readers
def runs(study_id: int) -> ResponseReturnValue:
    return redirect(url_for("studies.show", study_id=load_study(study_id).id))


@blueprint.get("/team")
@admins
def team(study_id: int) -> ResponseReturnValue:
    return _of_latest_run("team.show", study_id)


@blueprint.get("/export")
@readers
def export(study_id: int) -> ResponseReturnValue:
    return _of_latest_run("exports.index", study_id)


@blueprint.get("/settings")
@admins
def settings(study_id: int) -> ResponseReturnValue:
    return redirect(url_for("keys.edit", study_id=load_study(study_id).id))


def _of_latest_run(endpoint: str, study_id: int) -> ResponseReturnValue:
    study = load_study(study_id)
    with current_database().read() as session:
        return redirect(url_for(endpoint, run_id=find_run(session, study).id))
