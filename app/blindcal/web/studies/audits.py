"""A report from one table, in two forms: the file, then its columns."""

from pathlib import Path

from flask import Blueprint, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadSignature, URLSafeSerializer

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.errors import InputError
from blindcal.files.reading import read_table
from blindcal.formats.sheet import Layout, Sheet
from blindcal.runs.audit import audit
from blindcal.web.context import services

blueprint = Blueprint("audits", __name__, url_prefix="/audit")


@blueprint.post("")
@allow(Role.ADMIN)
def upload() -> ResponseReturnValue:
    file = request.files["table"]
    kept = services().files.keep(file.stream, file.filename or "")
    return redirect(url_for(".columns", token=_signer().dumps(kept)))


@blueprint.route("/<token>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def columns(token: str) -> ResponseReturnValue:
    path, problem = _kept(token), None
    if request.method == "POST":
        try:
            outcome = audit(services(), Sheet(path, _layout()), signed_in_user().name)
            return redirect(url_for("reports.latest_of_run", run_id=outcome.run.id))
        except InputError as error:
            problem = str(error)
    page = render_template("web/audit.html", table=read_table(path), problem=problem)
    return page, 400 if problem else 200


def _layout() -> Layout:
    form = request.form
    humans, judges = form.getlist("humans"), form.getlist("judges")
    one = {name: form.get(name) or None for name in ("id", "text", "length", "kind")}
    return Layout(humans, judges, scores=tuple(form.getlist("scores")), **one)


def _signer() -> URLSafeSerializer:
    """The browser never names a path on the server."""
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="audit")


def _kept(token: str) -> Path:
    try:
        return services().files.folder / str(_signer().loads(token))
    except BadSignature:
        abort(404)
