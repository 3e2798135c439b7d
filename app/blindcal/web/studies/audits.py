"""A report from one table, in two forms: the file, then its columns."""

from itertools import islice
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadSignature, URLSafeSerializer

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.errors import InputError
from blindcal.files.reading import read_table
from blindcal.files.scratch import scratch_folder
from blindcal.files.store import FileStore
from blindcal.files.table import Table, as_text
from blindcal.formats.label_matching import UnclearLabels
from blindcal.formats.sheet import Layout, Sheet
from blindcal.formats.sheet.scores import UnclearDirection
from blindcal.messages import message
from blindcal.runs.audit import audit
from blindcal.schemes.labels import MAX_LABELS
from blindcal.web.context import services

blueprint = Blueprint("audits", __name__, url_prefix="/audit")

ROWS_PREVIEWED = 200
HOW_TO_MAP = message("map_labels_in_browser", "Say what each means under “Matching labels” below.")
HOW_TO_NAME = message("positive_in_browser", "Choose that label under “Threshold” below.")
UPLOAD_GONE = message("audit_upload_gone", "This upload is no longer kept. Upload the table again.")


@blueprint.post("")
@allow(Role.ADMIN)
def upload() -> ResponseReturnValue:
    file = request.files["table"]
    with scratch_folder(services().environment.data_dir) as scratch:
        trial = FileStore(scratch / "files")
        path = trial.folder / trial.keep(file.stream, file.filename or "")
        read_table(path)  # only a file that can be read is kept
        with path.open("rb") as readable:
            kept = services().files.keep(readable, path.name)
    return redirect(url_for(".columns", token=_signer().dumps(kept)))


@blueprint.route("/<token>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def columns(token: str) -> ResponseReturnValue:
    path, sheet, problem = _kept(token), None, None
    if request.method == "POST":
        try:
            sheet = Sheet(path, _layout())
            if "review" not in request.form:
                outcome = audit(services(), sheet, signed_in_user().name)
                return redirect(url_for("reports.latest_of_run", run_id=outcome.run.id))
        except UnclearDirection as error:
            problem = error.with_advice(HOW_TO_NAME).message
        except UnclearLabels as error:
            problem = error.with_advice(HOW_TO_MAP).message
        except InputError as error:
            problem = error.message
    labels = sheet.labels.columns_by_label if sheet else {}
    table = read_table(path)
    page = render_template(
        "web/audit.html",
        table=table,
        values=_values_in(table),
        problem=problem,
        sheet=sheet,
        labels=labels if len(labels) <= MAX_LABELS else {},
        meanings=dict(_mapping()),
    )
    return page, 400 if problem else 200


def _values_in(table: Table) -> dict[str, list[str]]:
    """Each column's distinct values. They are sorted, so they tell no row's label or verdict."""
    found: dict[str, set[str]] = {path: set() for path in table.paths if table.column(path)}
    for row in islice(table.rows, ROWS_PREVIEWED):
        for path, values in found.items():
            values.add(as_text(row.cells.get(path)).strip())
    return {path: sorted(values - {""}) for path, values in found.items()}


def _layout() -> Layout:
    form = request.form
    humans, judges = form.getlist("humans"), form.getlist("judges")
    names = ("id", "text", "length", "kind", "positive", "threshold")
    one: dict[str, Any] = {name: form.get(name) or None for name in names}
    scores = tuple(form.get(f"score:{judge}", "") for judge in judges)
    return Layout(humans, judges, scores=scores, mapping=_mapping(), **one)


def _mapping() -> tuple[tuple[str, str], ...]:
    """A choice starts with =, so that “no label” can be told from no choice."""
    return tuple(
        (name.removeprefix("map:"), choice[1:])
        for name, choice in request.form.items()
        if name.startswith("map:") and choice
    )


def _signer() -> URLSafeSerializer:
    """The browser never names a path on the server."""
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="audit")


def _kept(token: str) -> Path:
    try:
        path = services().files.folder / str(_signer().loads(token))
    except BadSignature:
        abort(404)
    return path if path.exists() else abort(410, UPLOAD_GONE)
