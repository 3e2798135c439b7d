"""The page where an admin invites people and lets them into studies."""

from collections import defaultdict
from typing import Any

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import invitations
from app.accounts.access import allow
from app.accounts.models import Membership, Role, User
from app.accounts.people import add_to_studies, find_user
from app.db.current import current_database
from app.errors import InputError
from app.studies.models import Study
from app.web.context import services

blueprint = Blueprint("people", __name__, url_prefix="/people")

ROLES = {
    Role.ANNOTATOR: "Annotator: labels items",
    Role.RESEARCHER: "Researcher: reads reports",
    Role.ADMIN: "Admin: does everything, in every study",
}


@blueprint.get("")
@allow(Role.ADMIN)
def index() -> ResponseReturnValue:
    return _page()


@blueprint.post("")
@allow(Role.ADMIN)
def invite() -> ResponseReturnValue:
    name, role = request.form.get("name", ""), request.form.get("role", "")
    if role not in ROLES:
        raise InputError(f"The role must be one of {', '.join(ROLES)}.")
    try:
        with current_database().write() as session:
            existing = find_user(session, name)
            if existing and existing.password_hash:
                raise InputError(f"{existing.name} has already joined. Use another name.")
            token = invitations.invite(session, name, role, _chosen_studies(session))
    except InputError as error:
        chosen = request.form.getlist("studies", int)
        return _page(problem=str(error), name=name, role=role, chosen=chosen), 400
    return _page_with_link(name, token)


@blueprint.post("/<int:user_id>/link")
@allow(Role.ADMIN)
def renew_link(user_id: int) -> ResponseReturnValue:
    with current_database().write() as session:
        user = session.get(User, user_id) or abort(404)
        token = invitations.invite(session, user.name, user.role, [])
    return _page_with_link(user.name, token)


@blueprint.post("/<int:user_id>/studies")
@allow(Role.ADMIN)
def add_studies(user_id: int) -> ResponseReturnValue:
    with current_database().write() as session:
        user = session.get(User, user_id) or abort(404)
        chosen = _chosen_studies(session)
        add_to_studies(session, user, chosen)
    if chosen:
        flash(f"{user.name} can now enter what you ticked.", "success")
    return redirect(url_for(".index"))


def _chosen_studies(session: Session) -> set[int]:
    return set(request.form.getlist("studies", int)) & set(session.scalars(select(Study.id)))


def _page_with_link(name: str, token: str) -> str:
    link = invitations.link(services().environment.base_url, token)
    return _page(invited=name, link=link, days=invitations.LIFETIME.days)


def _page(**extra: Any) -> str:
    with current_database().read() as session:
        users = session.scalars(select(User).order_by(User.name)).all()
        studies = {s.id: s.name for s in session.scalars(select(Study).order_by(Study.id))}
        joined = defaultdict(set)
        for membership in session.scalars(select(Membership)):
            joined[membership.user_id].add(membership.study_id)
    people = [
        {
            "user": user,
            "inside": [name for key, name in studies.items() if key in joined[user.id]],
            "outside": {key: name for key, name in studies.items() if key not in joined[user.id]},
        }
        for user in users
    ]
    form = {"name": "", "role": Role.ANNOTATOR, "chosen": list(studies)[-1:]}
    return render_template(
        "accounts/people.html", people=people, studies=studies, roles=ROLES, **form | extra
    )
