"""A run's data, as files."""

from flask import Blueprint, Response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exports.columns import FINAL_LABEL_COLUMNS
from blindcal.exports.tables import EXPORTS, Exporter
from blindcal.exposure import sights
from blindcal.files.writing import FORMATS
from blindcal.languages import in_language
from blindcal.messages import message
from blindcal.overview.disclosure import Disclosure
from blindcal.overview.listing import ListedRun, ListedStudy
from blindcal.runs.coverage import unjudged_items
from blindcal.web.context import load_run
from blindcal.web.long_work import with_progress
from blindcal.web.reports.consent import ask_or_record
from blindcal.web.runs.parts import load_listed

blueprint = Blueprint("exports", __name__)
readers = allow(Role.ADMIN, Role.RESEARCHER)

WRITING = message("export_writing", "Preparing the file")
TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
FILE_NAMES = {"delivered": "final-labels"}
FILE = f"/<any({', '.join(EXPORTS)}):kind>.<any({', '.join(FORMATS)}):suffix>"


@blueprint.get("/studies/<int:study_id>/export")
@readers
def of_study(study_id: int) -> str:
    listed = load_listed(study_id)
    chosen = listed.run(request.args.get("run", type=int))
    return _page(listed, chosen or next(iter(listed.judged), None))


@blueprint.get("/runs/<int:run_id>/export")
@readers
def index(run_id: int) -> str:
    listed = load_listed(load_run(run_id).study_id)
    return _page(listed, listed.run(run_id))


@blueprint.route(f"/runs/<int:run_id>/export{FILE}", methods=["GET", "POST"])
@readers
def download(run_id: int, kind: str, suffix: str) -> ResponseReturnValue:
    run, back = load_run(run_id), url_for(".index", run_id=run_id)
    shown = Disclosure(run, signed_in_user(), sights.EXPORT(kind=kind), None, EXPORTS[kind].sight)
    with current_database().read() as session:
        asks_first = request.method != "POST" and run.is_judged and shown.needs_consent(session)
    if asks_first and (question := ask_or_record(shown)):
        return question
    return with_progress(WRITING, lambda _: _file(shown, kind, suffix), back, then="download")


def _file(shown: Disclosure, kind: str, suffix: str) -> ResponseReturnValue:
    """An export that fails shows nothing, so the sight is recorded last."""
    run = shown.run
    with current_database().read() as session, in_language(run.settings.language):
        text = "".join(Exporter(session, run, request.args.get("judge")).written(kind, suffix))
    file = Response(text, mimetype=TYPES[suffix])
    name = FILE_NAMES.get(kind, kind)
    file.headers.set("Content-Disposition", "attachment", filename=f"{name}.{suffix}")
    return ask_or_record(shown) or file


def _page(listed: ListedStudy, row: ListedRun | None) -> str:
    with current_database().read() as session:
        unjudged = unjudged_items(session, row.run) if row and row.is_judged else 0
    return render_template(
        "web/studies/export.html",
        study=listed.study,
        listed=listed,
        row=row,
        unjudged=unjudged,
        exports=EXPORTS,
        columns=FINAL_LABEL_COLUMNS,
    )
