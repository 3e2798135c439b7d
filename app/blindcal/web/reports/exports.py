"""A run's data, as files."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.exports.tables import EXPORTS, Exporter
from blindcal.exposure import sights
from blindcal.files.writing import FORMATS
from blindcal.web.context import load_run
from blindcal.web.reports.consent import disclose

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
    return disclose(run, sights.EXPORT(kind=kind), None, EXPORTS[kind].sight) or file
