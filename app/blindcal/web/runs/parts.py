"""What a run's own page and the study's overview share."""

from collections.abc import Iterable

from flask import request, url_for

from blindcal.accounts.access import signed_in_user
from blindcal.db.current import current_database
from blindcal.labelling.assignments import has_work
from blindcal.labelling.models import Queue
from blindcal.overview.listing import ListedRun, ListedStudy, with_runs
from blindcal.overview.results import Result, show_results
from blindcal.overview.runs import overview_of
from blindcal.runs.late_labels import labels_since_report
from blindcal.runs.results.staleness import change_since_judging
from blindcal.web.context import load_run, load_study


def load_listed(study_id: int) -> ListedStudy:
    study = load_study(study_id)
    with current_database().read() as session:
        return with_runs(session, [study])[0]


def page_of(run_id: int) -> str:
    """Where to follow a run: the study's overview if it is the current one, or its own page.

    A batch's run is followed on the batch's page.
    """
    listed = load_listed(load_run(run_id).study_id)
    row = listed.run(run_id)
    if row and row.batch:
        return url_for("batches.show", batch_id=row.batch.id)
    if listed.current is row:
        return url_for("studies.show", study_id=listed.study.id)
    return url_for("runs.show", run_id=run_id)


def results_of(listed: ListedStudy, rows: Iterable[ListedRun]) -> dict[int, Result]:
    """A POST reveals those that are hidden."""
    wanted = ((listed, row) for row in rows)
    reveal = request.method == "POST"
    return show_results(current_database(), signed_in_user(), wanted, reveal=reveal)


def run_context(
    listed: ListedStudy, row: ListedRun, reported: ListedRun | None = None
) -> dict[str, object]:
    """`reported` is the run whose result the page shows, if that is another."""
    run = row.run
    with current_database().read() as session:
        queue = session.get(Queue, run.queue_id) if run.queue_id and row.is_in_progress else None
        return {
            "listed": listed,
            "row": row,
            "run": run,
            "now": overview_of(session, run),
            "stale": [
                job.name
                for job in row.jobs
                if row.is_closed
                and job.judge.makes_calls
                and change_since_judging(session, run, job)
            ],
            "late_labels": {
                each: labels_since_report(session, each.run) for each in (row, reported) if each
            },
            "can_label": queue is not None and has_work(session, queue, signed_in_user().name),
        }
