"""Changes a run's keys, limits, prices and budget, which may change while it runs."""

from copy import deepcopy

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.config.settings import Settings
from blindcal.db.current import current_database
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import Message, message
from blindcal.runs.models import Run
from blindcal.runs.setup import adjust, with_encrypted_keys
from blindcal.web.context import load_run, services
from blindcal.web.wizard.controls import Control, Secret, bind
from blindcal.web.wizard.document import Document, get, name_of, problems_in
from blindcal.web.wizard.limits import BUDGET, MODELS, limits_of

blueprint = Blueprint("limits", __name__)

KEY = Secret(
    "api_key",
    message("field_new_key", "New API key"),
    message("hint_new_key", "Stored encrypted. Empty: no change."),
)
SAVED = message("limits_saved", "Saved. A paused judge stays paused until you resume it.")


class LimitsForm:
    def __init__(self, run: Run) -> None:
        self.document: Document = deepcopy(run.stored_settings)
        self.budget = BUDGET
        self.judges: dict[str, list[Control]] = {}
        for number, judge in enumerate(get(self.document, MODELS)):
            at = (*MODELS, number)
            key = bind(RemoteSettings, at, KEY) if KEY.key in judge else []
            self.judges[judge["name"]] = limits_of(judge, at) + key

    def read(self) -> dict[str, Message]:
        """Take in the request's form, and return its problems by control."""
        for controls in (*self.judges.values(), self.budget):
            for control in controls:
                if sent := request.form.getlist(control.name):
                    control.read(self.document, sent)
        return {name_of(at): problem for at, problem in problems_in(self.document).items()}


@blueprint.route("/runs/<int:run_id>/limits", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    form = LimitsForm(run)
    problems = form.read()
    if request.method == "GET" or problems:
        page = render_template("web/runs/limits.html", run=run, step=form, problems=problems)
        return page, 400 if problems else 200
    settings = with_encrypted_keys(Settings.model_validate(form.document), services().keyring)
    with current_database().write() as session:
        adjust(session, session.get_one(Run, run_id), settings)
    flash(str(SAVED), "success")
    return redirect(url_for("runs.show", run_id=run_id))
