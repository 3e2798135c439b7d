"""A run's data, as files."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exports.columns import FINAL_LABEL_COLUMNS
from blindcal.exports.tables import EXPORTS, Exporter
from blindcal.exposure import sights
from blindcal.files.writing import FORMATS
from blindcal.languages import in_language
from blindcal.overview.listing import ListedRun, ListedStudy
from blindcal.runs.coverage import unjudged_items
from blindcal.web.context import load_run
from blindcal.web.reports.consent import disclose
from blindcal.web.runs.parts import load_listed

blueprint = Blueprint("exports", __name__)
readers = allow(Role.ADMIN, Role.RESEARCHER)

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
    run = load_run(run_id)
    with current_database().read() as session, in_language(run.settings.language):
        text = "".join(Exporter(session, run, request.args.get("judge")).written(kind, suffix))
    file = Response(text, mimetype=TYPES[suffix])
    name = FILE_NAMES.get(kind, kind)
    file.headers.set("Content-Disposition", "attachment", filename=f"{name}.{suffix}")
    return disclose(run, sights.EXPORT(kind=kind), None, EXPORTS[kind].sight) or file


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
