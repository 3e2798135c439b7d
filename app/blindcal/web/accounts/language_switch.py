"""The switch on every page. A choice is kept on the account, or until sign-in in the session."""

from urllib.parse import quote

from flask import Blueprint, abort, redirect, request, session
from flask.typing import ResponseReturnValue
from flask_login import current_user

from blindcal import languages
from blindcal.accounts.access import public, signed_in_user
from blindcal.accounts.models import User
from blindcal.db.current import current_database
from blindcal.web.accounts.sessions import local_path
from blindcal.web.errors import previous_page

blueprint = Blueprint("language", __name__)
blueprint.add_app_template_global(languages.names, "language_names")


@blueprint.post("/language")
@public
def choose() -> ResponseReturnValue:
    code = request.form["language"]
    if code not in languages.offered():
        abort(400, languages.NOT_OFFERED(code=code, codes=languages.offered()))
    if current_user.is_authenticated:
        with current_database().write() as db:
            db.get_one(User, signed_in_user().id).language = code
    else:
        session["language"], session.permanent = code, True
    return redirect(local_path(request.form.get("next", "")))


@blueprint.app_template_global()
def way_back() -> str:
    """This page's address. If only a form can open it, that of the form's page."""
    rule = request.url_rule
    if request.method == "GET" or (rule and "GET" in (rule.methods or ())):
        query = quote(request.query_string, safe="%&=+")
        return f"{quote(request.path)}?{query}".rstrip("?")
    return "/" + (previous_page() or "").removeprefix(request.host_url)
