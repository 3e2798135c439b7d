"""Error pages that name the cause and the fix. Scripts get the same words as JSON."""

import logging

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import HTTPException

from blindcal.db.database import explain
from blindcal.errors import BlindcalError, InputError
from blindcal.files.limits import MAX_FILE_BYTES

EXPLANATIONS = {
    401: ("You are signed out", "Sign in again or send a valid API token, then repeat it."),
    403: ("This page is not open to you", "Ask an admin if you need it."),
    404: ("There is no such page", "Check the address, or go to the start page."),
    405: ("This address cannot be opened that way", "Use the buttons on the page instead."),
    410: ("This link no longer works", "Ask an admin for a new one."),
    413: (
        "That is too much to send",
        f"Files may hold up to {MAX_FILE_BYTES >> 20} MB. Split a larger one, or shorten the text.",
    ),
    500: (
        "Something went wrong on the server",
        "Try again. If it happens again, the server's log has the details.",
    ),
}

log = logging.getLogger(__name__)


def register_error_pages(app: Flask) -> None:
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(CSRFError, _stale_form)
    app.register_error_handler(InputError, _bad_input)
    app.register_error_handler(BlindcalError, _unfinished)
    app.register_error_handler(OperationalError, _no_database)
    app.register_error_handler(OSError, _no_disk)


def wants_json() -> bool:
    is_script = request.path.startswith("/api/") or request.blueprint == "aliases"
    return is_script or request.is_json or request.accept_mimetypes.best == "application/json"


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    heading, advice = EXPLANATIONS.get(status, (error.name, error.description))
    from_a_view = error.description != type(error).description
    return _page(status, heading, str(error.description if from_a_view else advice))


def _stale_form(_error: CSRFError) -> ResponseReturnValue:
    advice = "Go back, reload the page and send it again. Blindcal needs cookies to be allowed."
    return _page(400, "This form is out of date", advice)


def _bad_input(error: InputError) -> ResponseReturnValue:
    return _page(400, "That needs mending", str(error))


def _unfinished(error: BlindcalError) -> ResponseReturnValue:
    return _page(409, "That could not be done", str(error))


def _no_database(error: OperationalError) -> ResponseReturnValue:
    """Plain text, as a page needs the database to say who is signed in."""
    log.error(explain(error))
    message = "The database is busy, full or down. Nothing saved is lost. Try again."
    return (jsonify(error=message) if wants_json() else message), 503


def _no_disk(error: OSError) -> ResponseReturnValue:
    log.error("A file could not be used", exc_info=error)
    return _page(507, "The server could not use a file", f"{error.strerror}. Tell the operator.")


def _page(status: int, heading: str, message: str) -> ResponseReturnValue:
    if wants_json():
        return jsonify(error=message), status
    return render_template("error.html", heading=heading, message=message), status
