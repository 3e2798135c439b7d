"""The pages where an admin invites people, and says what each may do."""

from collections import defaultdict

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask import session as cookie
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from blindcal.accounts import invitations
from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Membership, Role, Token, User
from blindcal.accounts.people import (
    find_user,
    folded,
    replace_studies,
    set_active,
    set_role,
    set_studies,
)
from blindcal.accounts.tokens import issue_token
from blindcal.db.current import current_database
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.studies.lookup import titles
from blindcal.web.context import services

blueprint = Blueprint("people", __name__, url_prefix="/people")

ROLES = {
    Role.ANNOTATOR: message("role_annotator", "Annotator: labels items"),
    Role.RESEARCHER: message("role_researcher", "Researcher: reads reports"),
    Role.ADMIN: message("role_admin", "Admin: does everything"),
}


@blueprint.get("")
@allow(Role.ADMIN)
def index() -> ResponseReturnValue:
    """`?study=ID` ticks that study. Otherwise none is guessed, unless there is only one."""
    issued = cookie.pop("new_link", {})
    return _page(request.args.getlist("study", int), **issued)


@blueprint.post("")
@allow(Role.ADMIN)
def invite() -> ResponseReturnValue:
    name, role = request.form.get("name", ""), _chosen_role()
    ticked = request.form.getlist("studies", int)
    try:
        with current_database().write() as session:
            existing = find_user(session, name)
            if existing and existing.password_hash:
                raise InputError(
                    message(
                        "person_has_joined",
                        "{name} has already joined. Open them in the list below to change their "
                        "studies, or use another name.",
                        name=existing.name,
                    )
                )
            user = invitations.user_in_role(session, name, role)
            replace_studies(session, user, _chosen(session, "studies"))
            token = invitations.invite(session, name, role, [])
    except InputError as error:
        return _page(ticked, problem=error.message, name=name, role=role), 400
    return _show_link(user, token, ticked)


@blueprint.post("/<int:user_id>/link")
@allow(Role.ADMIN)
def renew_link(user_id: int) -> ResponseReturnValue:
    with current_database().write() as session:
        user = session.get(User, user_id) or abort(404)
        token = invitations.invite(session, user.name, user.role, [])
    return _show_link(user, token, [])


@blueprint.route("/<int:user_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(user_id: int) -> ResponseReturnValue:
    if request.method == "GET":
        return _person_page(user_id)
    with current_database().write() as session:
        user = session.get(User, user_id) or abort(404)
        set_role(session, user, _chosen_role())
        set_studies(session, user, _chosen(session, "studies"), _chosen(session, "adjudicates"))
    flash(message("person_saved", "Saved {name}.", name=user.name), "success")
    return redirect(url_for(".index") if signed_in_user().id != user_id else "/")


@blueprint.post("/<int:user_id>/<any(deactivate, reactivate):action>")
@allow(Role.ADMIN)
def switch(user_id: int, action: str) -> ResponseReturnValue:
    with current_database().write() as session:
        user = session.get(User, user_id) or abort(404)
        set_active(session, user, action == "reactivate")
    if user.is_active:
        flash(message("person_now_active", "{name} is reactivated.", name=user.name), "success")
    else:
        flash(message("person_now_inactive", "{name} is deactivated.", name=user.name), "success")
    return redirect(url_for(".index"))


@blueprint.post("/<int:user_id>/tokens")
@allow(Role.ADMIN)
def add_token(user_id: int) -> ResponseReturnValue:
    name = request.form.get("name", "")
    try:
        with current_database().write() as session:
            token = issue_token(session, session.get(User, user_id) or abort(404), name)
    except InputError as error:
        flash(error.message, "error")
        return _person_page(user_id, token_name=name), 400
    cookie[f"new_token_{user_id}"] = token
    return redirect(url_for(".edit", user_id=user_id))


@blueprint.post("/<int:user_id>/tokens/<int:token_id>/revoke")
@allow(Role.ADMIN)
def revoke_token(user_id: int, token_id: int) -> ResponseReturnValue:
    with current_database().write() as session:
        session.execute(delete(Token).filter_by(id=token_id, user_id=user_id))
    flash(message("token_revoked", "The token is revoked."), "success")
    return redirect(url_for(".edit", user_id=user_id))


def _person_page(user_id: int, token_name: str = "") -> str:
    tokens = select(Token).filter_by(user_id=user_id).order_by(Token.id)
    with current_database().read() as session:
        return render_template(
            "accounts/person.html",
            person=session.get(User, user_id) or abort(404),
            memberships=session.scalars(select(Membership).filter_by(user_id=user_id)).all(),
            tokens=session.scalars(tokens).all(),
            token_name=token_name,
            studies=titles(session),
            roles=ROLES,
            new_token=cookie.pop(f"new_token_{user_id}", None),
        )


def _chosen_role() -> Role:
    if (role := request.form.get("role", "")) not in ROLES:
        raise InputError(
            message("role_unknown", "The role must be one of {roles:commas}.", roles=[*ROLES])
        )
    return Role(role)


def _chosen(session: Session, field: str) -> set[int]:
    return set(request.form.getlist(field, int)) & set(titles(session))


def _show_link(user: User, token: str, ticked: list[int]) -> ResponseReturnValue:
    """After a redirect, so that a reload sends no form again. The cookie carries it that far."""
    link = invitations.link(services().environment.base_url, token)
    cookie["new_link"] = {"invited": user.name, "link": link, "is_reset": bool(user.password_hash)}
    return redirect(url_for(".index", study=ticked))


def _page(ticked: list[int], **extra: object) -> str:
    with current_database().read() as session:
        users = sorted(session.scalars(select(User)), key=lambda user: folded(user.name))
        studies, joined = titles(session), defaultdict(list)
        with_links = invitations.people_with_links(session)
        for membership in session.scalars(select(Membership).order_by(Membership.study_id)):
            joined[membership.user_id].append(membership)
    form = {
        "name": "",
        "role": Role.ANNOTATOR,
        "chosen": list(studies) if len(studies) == 1 else ticked,
    }
    return render_template(
        "accounts/people.html",
        users=users,
        joined=joined,
        with_links=with_links,
        studies=studies,
        roles=ROLES,
        days=invitations.LIFETIME.days,
        **form | extra,
    )
