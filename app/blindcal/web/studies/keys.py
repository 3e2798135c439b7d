"""The page on which a study's API keys are replaced."""

from collections.abc import Iterable

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from blindcal.accounts.access import allow
from blindcal.accounts.models import Role
from blindcal.db.current import current_database
from blindcal.digest import digest
from blindcal.errors import reason_of
from blindcal.messages import message
from blindcal.runs.keys import NewKey, addresses_of, new_key, set_key
from blindcal.web.api.models import Setup
from blindcal.web.context import load_study, services

blueprint = Blueprint("keys", __name__)

SAVED = message(
    "keys_saved",
    "Saved for every run of this study. "
    "If a judge is paused, resume it. If a drift check failed, start it again.",
)
NOTHING_TYPED = message("keys_unchanged", "No key was typed, so nothing has changed.")


@blueprint.route("/studies/<int:study_id>/keys", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(study_id: int) -> ResponseReturnValue:
    study, keys, problems = load_study(study_id), [], {}
    with current_database().read() as session:
        # Named after its address, so that an old page cannot send a key to another.
        fields = {f"key-{digest(each.url)[:12]}": each for each in addresses_of(session, study_id)}
    for name, address in fields.items():
        if typed := request.form.get(name, "").strip():
            try:
                keys.append(new_key(services().keyring, address.url, typed))
            except ValueError as error:
                problems[name] = reason_of(error)
    if request.method == "GET" or problems:
        page = render_template(
            "web/studies/keys.html", study=study, fields=fields, problems=problems
        )
        return page, 400 if problems else 200
    with current_database().write() as session:
        save_keys(session, study_id, keys)
    flash(str(SAVED if keys else NOTHING_TYPED), "success" if keys else "warning")
    return redirect(url_for(".edit", study_id=study_id))


def save_keys(session: Session, study_id: int, keys: Iterable[NewKey]) -> None:
    for key in keys:
        set_key(session, study_id, key)
        if setup := session.get(Setup, study_id):  # or the API's next run would use the old key
            setup.settings = key.put_in(setup.settings)
