"""A run's data, as files."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts.access import allow, signed_in_user
from app.accounts.membership import may_enter
from app.accounts.models import Role
from app.db.current import current_database
from app.files.writing import FORMATS
from app.runs.exports import EXPORTS, Exporter
from app.runs.models import Run
from app.web.consent import disclose
from app.web.context import load_run

blueprint = Blueprint("exports", __name__, url_prefix="/runs/<int:run_id>/export")
readers = allow(Role.ADMIN, Role.RESEARCHER)

TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
FILE = f"/<any({', '.join(EXPORTS)}):kind>.<any({', '.join(FORMATS)}):suffix>"


@blueprint.get("")
@readers
def index(run_id: int) -> str:
    return render_template("web/runs/exports.html", run=_open(run_id), exports=EXPORTS)


@blueprint.route(FILE, methods=["GET", "POST"])
@readers
def download(run_id: int, kind: str, suffix: str) -> ResponseReturnValue:
    run = _open(run_id)
    with current_database().read() as session:
        text = "".join(Exporter(session, run, request.args.get("judge")).written(kind, suffix))
    file = Response(text, mimetype=TYPES[suffix], headers={"Content-Disposition": "attachment"})
    return disclose(run, f"the export of {kind}", None, EXPORTS[kind].sight) or file


def _open(run_id: int) -> Run:
    run = load_run(run_id)
    with current_database().read() as session:
        return run if may_enter(session, signed_in_user(), run.study_id) else abort(404)
