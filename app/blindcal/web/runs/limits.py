"""Changes a run's addresses, keys, limits, prices and budget, which may change while it runs."""

from copy import deepcopy

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.config.problems import Location
from blindcal.config.settings import Settings
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import Message, message
from blindcal.runs.creation.setup import adjust
from blindcal.runs.keys import NewKey
from blindcal.runs.models import Run
from blindcal.runs.repairs.fixes import save_fix
from blindcal.web.context import load_run, services
from blindcal.web.runs.parts import page_of
from blindcal.web.studies.keys import CARRYING_ON, save_keys
from blindcal.web.wizard.controls import Control, Secret, bind
from blindcal.web.wizard.document import Document, get, name_of, problems_in, put
from blindcal.web.wizard.judges import secrets
from blindcal.web.wizard.judges.cards import HEADERS
from blindcal.web.wizard.limits import BUDGET, MODELS, limits_of

blueprint = Blueprint("limits", __name__)

KEY = Secret(
    "api_key",
    message("field_new_key", "New API key"),
    message(
        "hint_new_key",
        "Stored encrypted, for this judge in every run of the study. Empty: no change.",
    ),
)
MOVED_TO = Control(
    "moved_to",
    message("field_moved_to", "New address of the same model"),
    message(
        "hint_moved_to",
        "Only if the very same model has moved. Its replies are kept, and the report notes the "
        "move. For another model, start a new run.",
    ),
)
NEW_HEADERS = HEADERS.hinting(
    message(
        "hint_new_headers",
        "One on each line, as in X-Team: search. They replace the saved ones. Empty: no change.",
    )
)
SAVED = message("limits_saved", "Saved. A paused judge stays paused until you resume it.")


class LimitsForm:
    def __init__(self, run: Run) -> None:
        self.document: Document = deepcopy(run.stored_settings)
        self.budget = BUDGET
        self.new_keys: list[NewKey] = []
        self.judges: dict[str, list[Control]] = {}
        for number, judge in enumerate(get(self.document, MODELS)):
            at = (*MODELS, number)
            headers = [NEW_HEADERS] if judge.get(HEADERS.key) else []
            key = bind(RemoteSettings, at, KEY, MOVED_TO, *headers) if KEY.key in judge else []
            self.judges[judge["name"]] = key + limits_of(judge, at)

    def read(self) -> dict[str, Message]:
        """Take in the request's form, and return its problems by control."""
        for controls in (*self.judges.values(), self.budget):
            for control in controls:
                if sent := request.form.getlist(control.name):
                    control.read(self.document, sent)
        problems = problems_in(self.document) or self._encrypt_keys()
        return {name_of(at): problem for at, problem in problems.items()}

    def _encrypt_keys(self) -> dict[Location, Message]:
        """A saved key never follows its judge to a new address."""
        problems: dict[Location, Message] = {}
        for number, own in enumerate(self.settings.judge_calibration.models):
            at, row = (*MODELS, number, KEY.key), get(self.document, (*MODELS, number))
            if not (isinstance(own, RemoteSettings) and request.method == "POST"):
                continue
            if unusable := secrets.unusable(row, services().keyring):
                problems |= {(*MODELS, number, key): said for key, said in unusable.items()}
                continue
            encrypted = services().keyring.encrypt(own)
            row[HEADERS.key], key = encrypted.extra_headers, encrypted.api_key
            if key and key != own.api_key:
                put(self.document, at, key)
                self.new_keys.append(NewKey(own.address, key, own.name))
        return problems

    @property
    def settings(self) -> Settings:
        return Settings.model_validate(self.document)


@blueprint.route("/runs/<int:run_id>/limits", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(run_id: int) -> ResponseReturnValue:
    run = load_run(run_id)
    form = LimitsForm(run)
    is_from_editor = request.args.get("then") == "editor"
    back = url_for("improving.improve", run_id=run_id) if is_from_editor else page_of(run_id)
    problems = form.read()
    if request.method == "GET" or problems:
        context = {"run": run, "step": form, "problems": problems, "back": back}
        page = render_template("web/runs/limits.html", **context)
        return page, 400 if problems else 200

    def save(session: Session) -> None:
        adjust(session, session.get_one(Run, run_id), form.settings)
        save_keys(session, run.study_id, form.new_keys)

    carries_on = save_fix(services(), run, signed_in_user().name, save)
    flash(str(CARRYING_ON if carries_on else SAVED), "success")
    return redirect(back)
