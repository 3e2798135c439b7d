"""Deleting a study."""

from flask import Blueprint, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select

from app.accounts.access import allow
from app.accounts.models import Role
from app.db.current import current_database
from app.errors import InputError
from app.runs.deleting import delete_study
from app.studies.models import Study
from app.web.context import services
from app.web.wizard.models import Draft
from app.web.wizard.uploads import ITEMS, LABELS, RECORDED

blueprint = Blueprint("studies", __name__, url_prefix="/studies/<int:study_id>")


@blueprint.route("/delete", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(study_id: int) -> ResponseReturnValue:
    with current_database().read() as session:
        study = session.get(Study, study_id) or abort(404)
    problem = None
    if request.method == "POST":
        try:
            _delete(study, confirmation=request.form.get("name", ""))
            flash(f"“{study.name}” is deleted.", "success")
            return redirect("/")
        except InputError as error:
            problem = str(error)
    page = render_template("web/studies/delete.html", study=study, problem=problem)
    return page, 400 if problem else 200


def _delete(study: Study, confirmation: str) -> None:
    if confirmation.split() != study.name.split():
        raise InputError("That is not the study's name. Nothing was deleted.")
    with current_database().read() as session:
        drafts = session.scalars(select(Draft).filter_by(run_id=None)).all()
    own = [draft.id for draft in drafts if draft.settings.get("annotation_task_name") == study.name]
    others = [draft.settings for draft in drafts if draft.id not in own]
    in_use = [
        name for each in others for kind in (ITEMS, LABELS, RECORDED) for name in kind.paths(each)
    ]
    delete_study(services(), study.id, in_use)
    with current_database().write() as session:
        session.execute(delete(Draft).where(Draft.id.in_(own)))
