"""Signing in and out, and joining by invitation."""

import re
from typing import NoReturn

from flask import (
    Blueprint,
    Request,
    abort,
    flash,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user
from sqlalchemy import bindparam, select, update
from werkzeug.exceptions import HTTPException

from blindcal.accounts import invitations, sign_ins
from blindcal.accounts.access import allow, public, signed_in_user
from blindcal.accounts.models import Role, User
from blindcal.accounts.people import MIN_PASSWORD_LENGTH, authenticate, hash_password, set_password
from blindcal.accounts.throttling import WINDOW, admit_attempt, forgive_attempts
from blindcal.accounts.tokens import use_token
from blindcal.db.current import current_database
from blindcal.db.prepared import Prepared, untracked
from blindcal.errors import InputError
from blindcal.messages import message
from blindcal.web.errors import wants_json

blueprint = Blueprint("accounts", __name__)

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks first.
LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")

DEACTIVATED = message(
    "sign_in_deactivated",
    "Your password is correct, but this account is deactivated. Ask an admin to reactivate it.",
)
CURRENT_PASSWORD_WRONG = message(
    "current_password_wrong", "This is not your current password. Check it and try again."
)

# Labelling requests may not read the hash.
_SIGNED_IN = Prepared(
    select(
        User.id,
        User.name,
        User.role,
        User.is_active,
        User.language,
        User.session_token,
        User.sign_ins,
    ).where(User.session_token == bindparam("token"), User.is_active)
)


def load_user(session_token: str) -> User | None:
    """On every request, so it spares itself a session."""
    with current_database().engine.connect() as connection:
        found = _SIGNED_IN.rows(connection, token=session_token)
    user = untracked(User, found[0]) if found else None
    return user if user and sign_ins.is_live(user, _own_sign_in()) else None


def load_token_owner(sent: Request) -> User | None:
    token = sent.headers.get("X-API-Key") or (sent.authorization and sent.authorization.token)
    if not token or not (
        sent.path.startswith("/api/")
        or sent.blueprint in ("aliases", "reports")
        or sent.endpoint == "wizard.start"
    ):
        return None
    g.token_owner = owner = use_token(current_database(), token)
    return owner


def local_path(wanted: str) -> str:
    return wanted if LOCAL_PATH.fullmatch(wanted) else "/"


def ask_to_sign_in() -> ResponseReturnValue:
    if wants_json():
        abort(401)
    wanted = request.full_path.rstrip("?") if request.method == "GET" else None
    return redirect(url_for("accounts.sign_in", next=wanted))


@blueprint.route("/login", methods=["GET", "POST"])
@public
def sign_in() -> ResponseReturnValue:
    name, tried = request.form.get("name", ""), request.method == "POST"
    destination = local_path(request.values.get("next", ""))
    if current_user.is_authenticated and not tried:
        return redirect(destination)
    problem, status = None, 200
    if tried:
        try:
            begin_session(_verified(name, request.form.get("password", "")))
            return redirect(destination)
        except HTTPException as refusal:
            problem, status = refusal.description, refusal.code or 400
    with current_database().read() as db:
        has_admin = invitations.has_admin(db)
    page = render_template("accounts/sign_in.html", name=name, problem=problem, has_admin=has_admin)
    return page, status


@blueprint.route("/password", methods=["GET", "POST"])
@allow(*Role)
def password() -> ResponseReturnValue:
    problems = {}
    if request.method == "POST":
        try:
            password_hash = hash_password(request.form.get("password", ""))
            user = _verified(signed_in_user().name, request.form.get("current", ""))
        except InputError as error:
            problems["password"] = str(error)
        except HTTPException as refusal:
            is_wrong = refusal.code == 400
            problems["current"] = str(CURRENT_PASSWORD_WRONG if is_wrong else refusal.description)
        else:
            with current_database().write() as db:
                user = db.get_one(User, user.id)
                set_password(db, user, password_hash)
            begin_session(user)
            flash(
                message(
                    "password_changed",
                    "Your password is changed. You are signed out in your other browsers.",
                ),
                "success",
            )
            return redirect("/")
    page = render_template(
        "accounts/password.html", problems=problems, min_length=MIN_PASSWORD_LENGTH
    )
    return page, 400 if problems else 200


@blueprint.post("/logout")
@public
def sign_out() -> ResponseReturnValue:
    _end_session()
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
            begin_session(user)
            return redirect("/")
    page = render_template(
        "accounts/join.html",
        invited=invited,
        name=name,
        problem=problem,
        min_length=MIN_PASSWORD_LENGTH,
    )
    return page, 400 if problem else 200


def _verified(name: str, password: str) -> User:
    with current_database().write() as db:
        is_admitted = admit_attempt(db, name, request.remote_addr or "")
    if not is_admitted:
        minutes = WINDOW.seconds // 60
        abort(
            429,
            message(
                "too_many_tries",
                "Too many tries. Wait {minutes} minutes, or ask an admin for a password link.",
                minutes=minutes,
            ),
        )
    with current_database().read() as db:
        user = authenticate(db, name, password)
    if user is None:
        abort(
            400,
            message(
                "sign_in_refused", "That name and password do not match. Check both and try again."
            ),
        )
    with current_database().write() as db:
        forgive_attempts(db, name)
    return user if user.is_active else abort(400, DEACTIVATED)


def begin_session(user: User) -> None:
    language = session.get("language")
    _end_session()
    with current_database().write() as db:
        session["sign_in"] = sign_ins.begin(db, user.id)
        # On a shared computer it may be someone else's choice, so it replaces none.
        unchosen = update(User).filter_by(id=user.id, language=None)
        db.execute(unchosen.values(language=language))
    session.permanent = True
    login_user(user)


def _end_session() -> None:
    if current_user.is_authenticated:
        with current_database().write() as db:
            sign_ins.end(db, signed_in_user().id, _own_sign_in())
    session.clear()


def _own_sign_in() -> str:
    return str(session.get("sign_in", sign_ins.UNNAMED))


def _link_is_gone() -> NoReturn:
    abort(
        410,
        message(
            "link_is_gone",
            "This link has been used, has expired, or was replaced by a newer link. If you have "
            "chosen a password, sign in. If not, ask an admin for a new link. To get a new link "
            "for the first admin, restart the server.",
        ),
    )
