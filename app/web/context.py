"""What a view needs from the app that serves it."""

from flask import abort, current_app

from app.db.current import current_database
from app.runs.models import Run
from app.runs.services import Services


def services() -> Services:
    found: Services = current_app.extensions["blindcal"]
    return found


def load_run(run_id: int) -> Run:
    with current_database().read() as session:
        return session.get(Run, run_id) or abort(404)
