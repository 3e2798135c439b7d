"""A study across its runs, and its deletion."""

from flask import Blueprint, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select, update

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.maintenance.deletion import delete_study
from blindcal.messages import message
from blindcal.overview.runs import find_run
from blindcal.runs.models import DriftCheck, Run
from blindcal.studies.models import Study
from blindcal.web.api.models import Setup
from blindcal.web.context import load_study, services
from blindcal.web.kept_files import files_of, tidying_files
from blindcal.web.reports.consent import disclose
from blindcal.web.wizard.drafts import forget_trials, study_joined_by
from blindcal.web.wizard.models import Draft
from blindcal.web.wizard.uploads import ITEMS

blueprint = Blueprint("studies", __name__, url_prefix="/studies/<int:study_id>")


@blueprint.route("", methods=["GET", "POST"])
@allow(Role.ADMIN, Role.RESEARCHER)
def show(study_id: int) -> ResponseReturnValue:
    from blindcal.tuning.versions import still_stale, versions  # SciPy is slow to load

    study = load_study(study_id)
    with current_database().read() as session:
        run = find_run(session, study)
        # Read first, so that a check that ends meanwhile cannot stand beside the pass that it ends.
        checks = select(DriftCheck).join(Run).where(Run.study_id == study_id)
        drift = session.scalars(checks.order_by(DriftCheck.id.desc())).all()
        charted = versions(session, study_id)
        stale = still_stale(session, charted)
    if charted and (question := disclose(run, sights.VERSIONS, ())):
        return question
    return render_template(
        "web/studies/study.html", run=run, versions=charted, stale=stale, drift=drift, files=ITEMS
    )


@blueprint.route("/delete", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(study_id: int) -> ResponseReturnValue:
    study, problem = load_study(study_id), None
    if request.method == "POST":
        try:
            _delete(study, confirmation=request.form.get("name", ""))
            flash(message("study_deleted", "“{name}” is deleted.", name=study.name), "success")
            return redirect("/")
        except InputError as error:
            problem = str(error)
    page = render_template("web/studies/delete.html", study=study, problem=problem)
    return page, 400 if problem else 200


def _delete(study: Study, confirmation: str) -> None:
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
            # SQLite may give the id to the next study.
            session.execute(update(Draft).filter_by(study_id=study.id).values(study_id=None))
