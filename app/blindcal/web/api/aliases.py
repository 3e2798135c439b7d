"""The routes that scripts written for Potato call. They act on the latest run's study."""

from flask import abort
from sqlalchemy import select

from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.messages import message
from blindcal.runs.models import Phase, Run
from blindcal.web.api import views
from blindcal.web.api.bodies import NewReport, NewRun, Overrides, RunView
from blindcal.web.api.operations import Routes

routes = Routes("aliases", "/judge_calibration")
blueprint = routes.blueprint


@routes.operation("POST /run", Role.ADMIN)
def run(body: Overrides) -> RunView:
    """Start a run in the latest run's study."""
    latest = _latest()
    if latest.phase == Phase.GENERATING:
        abort(
            409,
            message(
                "run_under_way", "A run is in progress. Wait for it, or cancel it on its page."
            ),
        )
    return views.start_run(latest.study_id, NewRun(judge_calibration=body.root))


@routes.operation("GET /progress", Role.ADMIN)
def progress() -> RunView:
    """Get the latest run's progress."""
    return views.watch_run(_latest().id)


@routes.operation("POST /report", Role.ADMIN)
def report() -> RunView:
    """Build the latest run's report. It is an interim report while labels are pending."""
    now = views.watch_run(_latest().id)
    return views.build_report(now.id, NewReport(close=now.labels_given == now.labels_wanted))


def _latest() -> Run:
    with current_database().read() as session:
        latest = session.scalar(select(Run).where(~Run.is_batch).order_by(Run.id.desc()).limit(1))
    return latest or abort(
        404,
        message(
            "no_latest_run",
            "There is no study yet. Create one in the browser, or with `blindcal serve CONFIG`.",
        ),
    )
