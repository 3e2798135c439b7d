"""The routes that scripts written for Potato call. They act on the latest run's study."""

from typing import Any

from flask import Blueprint, abort
from sqlalchemy import select

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.runs.models import Phase, Run
from blindcal.web.api import views
from blindcal.web.api.bodies import NewReport, NewRun
from blindcal.web.api.operations import json_body

blueprint = Blueprint("aliases", __name__, url_prefix="/judge_calibration")


@blueprint.post("/run")
@allow(Role.ADMIN)
def run() -> dict[str, Any]:
    latest, overrides = _latest(), json_body()
    if latest.phase == Phase.GENERATING:
        abort(409, "A run is under way. Wait for it, or cancel it on its page.")
    return views.start_run(latest.study_id, NewRun(judge_calibration=overrides)).model_dump()


@blueprint.get("/progress")
@allow(Role.ADMIN)
def progress() -> dict[str, Any]:
    return views.watch_run(_latest().id).model_dump()


@blueprint.post("/report")
@allow(Role.ADMIN)
def report() -> dict[str, Any]:
    now = views.watch_run(_latest().id)
    is_labelled = now.labels_given == now.labels_wanted
    return views.build_report(now.id, NewReport(close=is_labelled)).model_dump()


def _latest() -> Run:
    with current_database().read() as session:
        latest = session.scalar(select(Run).order_by(Run.id.desc()).limit(1))
    return latest or abort(404, "There is no study yet. Serve a config, or use the wizard.")
