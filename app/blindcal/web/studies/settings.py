"""The Settings tab of a study: its name, its API keys, its limits and its deletion."""

from collections.abc import Mapping
from functools import partial

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError
from sqlalchemy import delete, select, update

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError, reason_of
from blindcal.maintenance.deletion import delete_study
from blindcal.messages import Message, message
from blindcal.runs.keys import new_key
from blindcal.runs.repairs.fixes import save_fix
from blindcal.schemes.base import Name
from blindcal.studies.models import Study
from blindcal.web.api.models import Setup
from blindcal.web.context import load_study, services
from blindcal.web.kept_files import (
    files_of,
    release,
    tidying_files,
    uploads_of_draft,
    uploads_of_study,
)
from blindcal.web.long_work import with_progress
from blindcal.web.runs.parts import load_listed
from blindcal.web.studies.keys import CARRYING_ON, key_fields, save_keys
from blindcal.web.wizard.drafts import forget_trials, study_joined_by
from blindcal.web.wizard.models import Draft

blueprint = Blueprint("settings", __name__, url_prefix="/studies/<int:study_id>")

SAVED = message(
    "keys_saved",
    "Saved for every run of this study. A paused judge stays paused until you resume it.",
)
RENAMED = message("study_renamed", "The study’s name is saved.")
BAD_NAME = message("study_name_invalid", "Give a name of 1 to 200 characters.")
DELETING = message("study_deleting", "Deleting “{name}”")
NOTHING_TYPED = message("keys_unchanged", "No key was typed, so nothing has changed.")


@blueprint.get("/settings")
@allow(Role.ADMIN)
def show(study_id: int) -> str:
    return _page(study_id, {})


@blueprint.post("/name")
@allow(Role.ADMIN)
def rename(study_id: int) -> ResponseReturnValue:
    load_study(study_id)
    try:
        name = TypeAdapter[str](Name).validate_python(request.form.get("name", ""))
    except ValidationError:
        return _page(study_id, {"name": BAD_NAME}), 400
    with current_database().write() as session:
        # A draft joins a study only while it has the study's name.
        for draft in session.scalars(select(Draft).filter_by(study_id=study_id, run_id=None)).all():
            if study_joined_by(session, draft):
                draft.settings = draft.settings | {"annotation_task_name": name}
            elif str(draft.settings.get("annotation_task_name")).strip() == name:
                draft.study_id = None  # it was to make a new study, and still does
        session.get_one(Study, study_id).name = name
    flash(str(RENAMED), "success")
    return redirect(url_for(".show", study_id=study_id))


@blueprint.route("/keys", methods=["GET", "POST"])
@allow(Role.ADMIN)
def keys(study_id: int) -> ResponseReturnValue:
    study, typed_keys, problems = load_study(study_id), [], {}
    with current_database().read() as session:
        fields = key_fields(session, study.id)
    for name, address in fields.items():
        if typed := request.form.get(name, "").strip():
            try:
                typed_keys.append(new_key(services().keyring, address.url, typed))
            except ValueError as error:
                problems[name] = reason_of(error)
    if request.method == "GET" or problems:
        return _page(study_id, problems), 400 if problems else 200
    if typed_keys and (current := load_listed(study_id).current):
        save = partial(save_keys, study_id=study_id, keys=typed_keys)
        carries_on = save_fix(services(), current.run, signed_in_user().name, save)
        flash(str(CARRYING_ON if carries_on else SAVED), "success")
    else:
        flash(str(NOTHING_TYPED), "warning")
    return redirect(url_for(".show", study_id=study_id))


@blueprint.route("/delete", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(study_id: int) -> ResponseReturnValue:
    study, problem = load_study(study_id), None
    if request.method == "POST":
        try:
            confirmation, title = request.form.get("name", ""), DELETING(name=study.name)
            return with_progress(title, lambda _: _delete(study, confirmation), request.path)
        except InputError as error:
            problem = str(error)
    page = render_template("web/studies/delete.html", study=study, problem=problem)
    return page, 400 if problem else 200


def _page(study_id: int, problems: Mapping[str, Message]) -> str:
    listed = load_listed(study_id)
    with current_database().read() as session:
        fields = key_fields(session, study_id)
    context = {"row": listed.current, "fields": fields, "problems": problems}
    return render_template("web/studies/settings.html", study=listed.study, **context)


def _delete(study: Study, confirmation: str) -> ResponseReturnValue:
    if confirmation.split() != study.name.split():
        raise InputError(
            message("deletion_not_confirmed", "That is not the study's name. Nothing was deleted.")
        )
    with current_database().read() as session:
        drafts = session.scalars(select(Draft).filter_by(run_id=None)).all()
        setups = session.scalars(select(Setup)).all()
        begun_here = [draft for draft in drafts if draft.study_id == study.id]
        own = [draft for draft in begun_here if study_joined_by(session, draft)]
    ours = [draft.settings for draft in own]
    ours += [setup.settings for setup in setups if setup.study_id == study.id]
    others = [draft.settings for draft in drafts if draft not in own]
    others += [setup.settings for setup in setups if setup.study_id != study.id]
    with tidying_files(services(), *ours):
        delete_study(services(), study.id, files_of(*others))
        with current_database().write() as session:
            session.execute(delete(Draft).where(Draft.id.in_([draft.id for draft in own])))
            forget_trials(session)
            session.execute(update(Draft).filter_by(study_id=study.id).values(study_id=None))
        of_drafts = [uploads_of_draft(services(), draft.id) for draft in own]
        release(services(), uploads_of_study(services(), study.id), *of_drafts)
    flash(message("study_deleted", "“{name}” is deleted.", name=study.name), "success")
    return redirect("/")
