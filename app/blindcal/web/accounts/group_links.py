"""Making and revoking a study's group links, and joining through one."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask import session as cookie
from flask.typing import ResponseReturnValue
from flask_login import current_user
from pydantic import ValidationError

from blindcal.accounts import group_links
from blindcal.accounts.access import allow, public, signed_in_user
from blindcal.accounts.group_links import LinkClosedError, LinkTerms
from blindcal.accounts.membership import may_enter
from blindcal.accounts.models import GroupLink, Role
from blindcal.accounts.people import MIN_PASSWORD_LENGTH, hash_password
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.labelling.raters import rater_names
from blindcal.messages import message
from blindcal.studies.models import Study
from blindcal.web.accounts.sessions import begin_session
from blindcal.web.context import load_study, services

blueprint = Blueprint("group_links", __name__)

LINKS = "/studies/<int:study_id>/group-links"
TERMS_INVALID = message(
    "group_link_terms_invalid",
    "No link was made. Allow 1 to {uses:,} people, and 1 to {days} days.",
    uses=group_links.MOST_USES,
    days=group_links.MOST_DAYS,
)
REVOKED = message(
    "group_link_now_revoked", "The link is revoked. Those who have joined keep their accounts."
)


def links_context(study_id: int) -> dict[str, object]:
    """For the Team page. A new link's address is given once."""
    with current_database().read() as session:
        links = group_links.links_of(session, study_id)
    return {
        "group_links": links,
        "new_link": cookie.pop(f"new_group_link_{study_id}", None),
        "terms": LinkTerms(),
        "most_uses": group_links.MOST_USES,
        "most_days": group_links.MOST_DAYS,
    }


@blueprint.post(LINKS)
@allow(Role.ADMIN)
def create(study_id: int) -> ResponseReturnValue:
    study = load_study(study_id)
    try:
        terms = LinkTerms.model_validate({k: request.form.get(k) for k in LinkTerms.model_fields})
    except ValidationError:
        flash(TERMS_INVALID, "error")
    else:
        with current_database().write() as session:
            _, token = group_links.create_link(session, study.id, terms)
        address = group_links.address(services().environment.base_url, token)
        cookie[f"new_group_link_{study.id}"] = address
    return redirect(url_for("team.of_study", study_id=study.id))


@blueprint.post(f"{LINKS}/<int:link_id>/revoke")
@allow(Role.ADMIN)
def revoke(study_id: int, link_id: int) -> ResponseReturnValue:
    study = load_study(study_id)
    with current_database().write() as session:
        if not group_links.revoke_link(session, study.id, link_id):
            abort(404)
    flash(REVOKED, "success")
    return redirect(url_for("team.of_study", study_id=study.id))


@blueprint.route("/join/group/<token>", methods=["GET", "POST"])
@public
def join(token: str) -> ResponseReturnValue:
    try:
        with current_database().read() as session:
            link = group_links.find_link(session, token)
            if (study := session.get(Study, link.study_id)) is None:
                raise LinkClosedError(group_links.UNKNOWN)
            is_in = current_user.is_authenticated and may_enter(session, signed_in_user(), study.id)
        if is_in and current_user.role == Role.ANNOTATOR:
            return redirect(url_for("labelling.page", study_id=study.id))
        group_links.require_open(link)
        return _form(token, link, study)
    except LinkClosedError as error:
        abort(410, error.message)


def _form(token: str, link: GroupLink, study: Study) -> ResponseReturnValue:
    name, problem = request.form.get("name", ""), None
    try:
        if current_user.is_authenticated and current_user.role != Role.ADMIN:
            group_links.require_eligible(link, signed_in_user())
        if request.method == "POST":
            _join(token, name)
            return redirect(url_for("labelling.page", study_id=study.id))
    except InputError as error:
        problem = error.message
    context = {"study": study, "name": name, "problem": problem, "min_length": MIN_PASSWORD_LENGTH}
    return render_template("accounts/join_group.html", **context), 400 if problem else 200


def _join(token: str, name: str) -> None:
    if current_user.is_authenticated:
        with current_database().write() as session:
            group_links.join_with_account(session, token, signed_in_user())
        return
    password_hash = hash_password(request.form.get("password", ""))
    with current_database().read() as session:
        raters = rater_names(session)
    with current_database().write() as session:
        user = group_links.join_as_new(session, token, name, password_hash, raters)
    begin_session(user)
