"""The button that fits a jury of a run's judges."""

from flask import Blueprint, redirect, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.generation.jobs import jobs_of
from blindcal.overview.runs import latest_report_ids
from blindcal.runs.models import Run
from blindcal.tuning.juries import can_fit_jury, fit_jury
from blindcal.web.context import load_run, services

blueprint = Blueprint("juries", __name__)


@blueprint.app_template_global()
def offers_a_jury(run: Run) -> bool:
    with current_database().read() as session:
        return can_fit_jury(session, run)


@blueprint.post("/runs/<int:run_id>/jury")
@allow(Role.ADMIN)
def fit(run_id: int) -> ResponseReturnValue:
    user = signed_in_user()
    new_id = fit_jury(services(), load_run(run_id), user.name)
    with current_database().read() as session:
        jury = [job.name for job in jobs_of(session, new_id) if job.judge.members][-1]
        report_id = latest_report_ids(session, user)[new_id]
    return redirect(url_for("reports.show", report_id=report_id, judge=jury))
