"""The routes under /api/v1."""

from flask import Response, abort, request

from blindcal.accounts.access import signed_in_user
from blindcal.accounts.membership import open_to
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exposure import sights
from blindcal.generation.jobs import job_named, jobs_of
from blindcal.messages import message
from blindcal.overview.disclosure import Disclosure
from blindcal.overview.runs import overview_of
from blindcal.runs.late_labels import labels_since_report
from blindcal.runs.models import Phase, Run
from blindcal.runs.repairs import asking_again
from blindcal.runs.repairs.unreadable_groups import show_unreadable, unreadable_groups
from blindcal.runs.results.current_report import current_report
from blindcal.runs.results.reports import make_report
from blindcal.studies.models import Study
from blindcal.tuning import successors
from blindcal.tuning.juries import fit_jury
from blindcal.web.api import setups
from blindcal.web.api.bodies import (
    AskAgain,
    GroupsQuery,
    GroupsView,
    GroupView,
    ImagesQuery,
    JudgeView,
    NewJury,
    NewReport,
    NewRun,
    NewStudy,
    NewStudyQuery,
    Page,
    Paging,
    ReportQuery,
    Reread,
    Rows,
    RunView,
    StudyView,
    UnreadableView,
)
from blindcal.web.api.consent import refuse_or_record
from blindcal.web.api.operations import Routes
from blindcal.web.api.paging import page_of
from blindcal.web.context import load_run, load_study, services
from blindcal.web.languages import json_in
from blindcal.web.upload_limits import takes_files, takes_zips
from blindcal.web.wizard.uploads import ITEMS, LABELS, RECORDED, FileList

READERS = (Role.ADMIN, Role.RESEARCHER)
STUDY, RUN = "/studies/<int:study_id>", "/runs/<int:run_id>"
PREFIX = "/api/v1"

ADD_UNBLIND = message(
    "add_unblind",
    "You could still label or adjudicate in this study. "
    "The report shows the judge's answers, so you would no longer be blind. "
    "To fetch it anyway, add ?unblind=true.",
)

routes = Routes("api", PREFIX)
blueprint, operation = takes_files(routes.blueprint), routes.operation


@operation("GET /studies", *READERS)
def list_studies(query: Paging) -> Page[StudyView]:
    """List the studies that you can open."""
    return page_of(Study, open_to(signed_in_user(), Study.id), query, _view_of)


@operation("POST /studies", Role.ADMIN)
def create_study(body: NewStudy, query: NewStudyQuery) -> StudyView:
    """Create a study."""
    return _view_of(setups.create_study(services(), body, same_name=query.same_name))


@operation(f"POST {STUDY}/items", Role.ADMIN)
def add_items(study_id: int, body: Rows) -> StudyView:
    """Add items. Later runs use them."""
    return _add(study_id, ITEMS, body)


@operation(f"POST {STUDY}/images", Role.ADMIN, takes="application/zip")
@takes_zips
def add_images(study_id: int, query: ImagesQuery) -> StudyView:
    """Add a zip of the images that items name. Send it as the body, before those items."""
    study = load_study(study_id)
    sent = (
        next(iter(request.files.values())).stream
        if request.mimetype == "multipart/form-data" and request.files
        else request.stream
    )
    setups.add_images(services(), study, sent, replace=query.replace)
    return _view_of(study)


@operation(f"POST {STUDY}/verdicts", Role.ADMIN)
def add_verdicts(study_id: int, body: Rows) -> StudyView:
    """Add recorded verdicts. Later runs use them."""
    return _add(study_id, RECORDED, body)


@operation(f"POST {STUDY}/labels", Role.ADMIN)
def add_labels(study_id: int, body: Rows) -> StudyView:
    """Add human labels. Later runs use them."""
    return _add(study_id, LABELS, body)


@operation(f"GET {STUDY}/runs", *READERS)
def list_runs(study_id: int, query: Paging) -> Page[RunView]:
    """List a study's runs."""
    in_study = (Run.study_id == load_study(study_id).id) & ~Run.is_batch
    return page_of(Run, in_study, query, lambda run: watch_run(run.id))


@operation(f"POST {STUDY}/runs", Role.ADMIN)
def start_run(study_id: int, body: NewRun) -> RunView:
    """Start a run. The same settings and rows resume the same run."""
    actor = signed_in_user().name
    return watch_run(
        setups.start_run(
            services(),
            load_study(study_id),
            body.judge_calibration,
            actor,
            body.formats,
            body.language,
        )
    )


@operation(f"GET {RUN}", *READERS)
def watch_run(run_id: int) -> RunView:
    """Get a run's progress. This shows none of the judge's answers."""
    run = load_run(run_id)
    with current_database().read() as session:
        now, late = overview_of(session, run), labels_since_report(session, run)
    return RunView(
        id=run.id,
        study_id=run.study_id,
        number=run.number,
        phase=Phase(run.phase),
        judges=[
            JudgeView.model_validate(each.job, from_attributes=True).model_copy(
                update={"stall": each.stall}
            )
            for each in now.judges
        ],
        labels_given=now.labelling.done,
        labels_wanted=now.labelling.wanted,
        has_report=bool(now.reports),
        labels_since_report=late,
        decided_at=run.decided_at,
    )


@operation(f"GET {RUN}/unreadable", Role.ADMIN)
def count_unreadable(run_id: int) -> UnreadableView:
    """Count the replies that cannot be read, and the calls that asking again would make."""
    run = load_run(run_id)
    with current_database().read() as session:
        calls = asking_again.calls_to_ask_again(session, run)
    return UnreadableView(unreadable=calls.unreadable, calls=calls.total)


@operation(f"GET {RUN}/unreadable/groups", Role.ADMIN)
def group_unreadable(run_id: int, query: GroupsQuery) -> GroupsView:
    """List the replies that cannot be read by their cause, each with its fix."""
    run = load_run(run_id)
    with current_database().read() as session:
        jobs = jobs_of(session, run.id)
        groups = [group for job in jobs for group in unreadable_groups(session, job)]
    if query.unblind:
        groups = show_unreadable(current_database(), run, jobs, signed_in_user().name)
    return GroupsView(
        groups=[GroupView.model_validate(each, from_attributes=True) for each in groups]
    )


@operation(f"POST {RUN}/reread", Role.ADMIN)
def reread(run_id: int, body: Reread) -> RunView:
    """Read a judge's stored replies another way, in a new run. No call is made again."""
    run = load_run(run_id)
    with current_database().read() as session:
        judge = job_named(session, run.id, body.judge).judge.live()
    if body.label_map is not None:
        judge = successors.with_label_map(judge, run, body.label_map)
    if body.fallback_pattern is not None:
        judge = successors.with_fallback_pattern(judge, body.fallback_pattern)
    return watch_run(successors.reread(services(), run, judge, signed_in_user().name))


@operation(f"POST {RUN}/ask-again", Role.ADMIN)
def ask_again(run_id: int, body: AskAgain) -> RunView:
    """Make one more call for each unreadable reply. After labelling opens, a new run does it."""
    actor = signed_in_user().name
    return watch_run(asking_again.ask_again(services(), load_run(run_id).id, actor, body.judge))


@operation(f"POST {RUN}/jury", Role.ADMIN)
def add_jury(run_id: int, body: NewJury) -> RunView:
    """Fit a jury of the run's judges, in a new run that has its report. No call is made."""
    actor = signed_in_user().name
    return watch_run(fit_jury(services(), load_run(run_id), actor, body.name, body.members))


@operation(f"POST {RUN}/report", Role.ADMIN)
def build_report(run_id: int, body: NewReport) -> RunView:
    """Build a report."""
    make_report(services(), load_run(run_id).id, signed_in_user().name, close=body.close)
    return watch_run(run_id)


@operation(f"GET {RUN}/report", *READERS, gives="blindcal.report.document:ReportDocument")
def fetch_report(run_id: int, query: ReportQuery) -> Response:
    """Fetch the latest report. Blindcal records that you have seen the judge's answers."""
    run = load_run(run_id)
    with current_database().read() as session:
        report = current_report(session, run_id) or abort(
            404, message("run_has_no_report", "This run has no report yet.")
        )
    disclosure = Disclosure(run, signed_in_user(), sights.REPORT, report.document.items_shown)
    refuse_or_record(disclosure, ADD_UNBLIND, unblind=query.unblind)
    return json_in(run.settings.language, report.to_json)


def _view_of(study: Study) -> StudyView:
    return StudyView(id=study.id, name=study.name)


def _add(study_id: int, files: FileList, body: Rows) -> StudyView:
    study = load_study(study_id)
    setups.add_rows(services(), study, files, body.rows)
    return _view_of(study)
