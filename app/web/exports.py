"""A run's data, as files."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts.access import allow
from app.accounts.models import Role
from app.db.current import current_database
from app.files.writing import FORMATS
from app.runs.exports import EXPORTS, Exporter
from app.web.consent import disclose
from app.web.context import load_run

blueprint = Blueprint("exports", __name__, url_prefix="/runs/<int:run_id>/export")
readers = allow(Role.ADMIN, Role.RESEARCHER)

TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
FILE = f"/<any({', '.join(EXPORTS)}):kind>.<any({', '.join(FORMATS)}):suffix>"


@blueprint.get("")
@readers
def index(run_id: int) -> str:
    return render_template("web/runs/exports.html", run=load_run(run_id), exports=EXPORTS)


@blueprint.route(FILE, methods=["GET", "POST"])
@readers
def download(run_id: int, kind: str, suffix: str) -> ResponseReturnValue:
    run = load_run(run_id)
    with current_database().read() as session:
        text = "".join(Exporter(session, run, request.args.get("judge")).written(kind, suffix))
    file = Response(text, mimetype=TYPES[suffix], headers={"Content-Disposition": "attachment"})
    return disclose(run, f"the export of {kind}", None, EXPORTS[kind].sight) or file
