"""What a view needs from the app that serves it."""

from flask import abort, current_app

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.membership import may_enter
from blindcal.db.current import current_database
from blindcal.runs.models import Batch, Run
from blindcal.runs.searches import Search
from blindcal.runs.services import Services
from blindcal.studies.models import Study


def services() -> Services:
    found: Services = current_app.extensions["blindcal"]
    return found


def load_study(study_id: int) -> Study:
    """To someone who was not added to it, a study does not exist."""
    with current_database().read() as session:
        study = session.get(Study, study_id)
        return study if study and may_enter(session, signed_in_user(), study_id) else abort(404)


def load_run(run_id: int) -> Run:
    with current_database().read() as session:
        run = session.get(Run, run_id)
        return run if run and may_enter(session, signed_in_user(), run.study_id) else abort(404)


def load_batch(batch_id: int) -> Batch:
    with current_database().read() as session:
        batch = session.get(Batch, batch_id)
        is_open = batch and may_enter(session, signed_in_user(), batch.study_id)
        return batch if batch and is_open else abort(404)


def load_search(search_id: int) -> Search:
    with current_database().read() as session:
        search = session.get(Search, search_id)
        is_open = search and may_enter(session, signed_in_user(), search.study_id)
        return search if search and is_open else abort(404)
