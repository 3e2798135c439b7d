"""Signing in and out, and joining by invitation."""

import re
from typing import NoReturn

from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user
from sqlalchemy import select
from sqlalchemy.orm import defer

from app.accounts import invitations
from app.accounts.access import public
from app.accounts.models import User
from app.accounts.people import MIN_PASSWORD_LENGTH, authenticate, hash_password
from app.db.current import current_database
from app.errors import InputError
from app.web.errors import wants_json

blueprint = Blueprint("accounts", __name__)

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")


def load_user(session_token: str) -> User | None:
    with current_database().read() as db:
        # Labelling requests may not read the hash.
        users = select(User).options(defer(User.password_hash))
        return db.scalar(users.filter_by(session_token=session_token))


def ask_to_sign_in() -> ResponseReturnValue:
    if wants_json():
        abort(401)
    wanted = request.full_path.rstrip("?") if request.method == "GET" else None
    return redirect(url_for("accounts.sign_in", next=wanted))


@blueprint.route("/login", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    name, tried = request.form.get("name", ""), request.method == "POST"
    wanted = request.values.get("next", "")
    destination = wanted if LOCAL_PATH.fullmatch(wanted) else "/"
    if current_user.is_authenticated and not tried:
        return redirect(destination)
    with current_database().read() as db:
        if tried and (user := authenticate(db, name, request.form.get("password", ""))):
            _begin_session(user)
            return redirect(destination)
        has_admin = invitations.has_admin(db)
    page = render_template("accounts/sign_in.html", name=name, refused=tried, has_admin=has_admin)
    return page, 400 if tried else 200


@blueprint.post("/logout")
@public
def sign_out() -> ResponseReturnValue:
    session.clear()
    return redirect(url_for(".sign_in"))


@blueprint.route("/join/<token>", methods=["GET", "POST"])
@public
def join(token: str) -> ResponseReturnValue:
    with current_database().read() as db:
        invitation = invitations.find_invitation(db, token) or _link_is_gone()
        invited = db.get(User, invitation.user_id) if invitation.user_id else None
    name, problem = request.form.get("name", ""), None
    if request.method == "POST":
        try:
            password_hash = hash_password(request.form.get("password", ""))
            with current_database().write() as db:
                user = invitations.accept(db, token, name, password_hash) or _link_is_gone()
        except InputError as error:
            problem = str(error)
        else:
            _begin_session(user)
            return redirect("/")
    page = render_template(
        "accounts/join.html",
        invited=invited,
        name=name,
        problem=problem,
        min_length=MIN_PASSWORD_LENGTH,
    )
    return page, 400 if problem else 200


def _begin_session(user: User) -> None:
    session.clear()
    session.permanent = True
    login_user(user)


def _link_is_gone() -> NoReturn:
    abort(
        410,
        "This link has been used, has expired or was replaced by a newer one. If you have chosen "
        "a password, sign in. If not, ask an admin for a new link; the first admin gets one by "
        "starting the server again.",
    )
