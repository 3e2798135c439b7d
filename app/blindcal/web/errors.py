"""Error pages that name the cause and the fix. Scripts get the same words as JSON."""

import logging
import re

from flask import Flask, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from sqlalchemy.exc import OperationalError
from werkzeug.exceptions import BadRequest, HTTPException

from blindcal.db.database import explain, is_bad_statement
from blindcal.errors import BlindcalError, InputError, cause_of
from blindcal.files.limits import MAX_FILE_BYTES, MAX_ZIP_BYTES
from blindcal.messages import Message, message, verbatim

EXPLANATIONS = {
    400: (
        message("http_400", "That request is incomplete"),
        message("http_400_advice", "Go back, reload the page and send it again."),
    ),
    401: (
        message("http_401", "You are signed out"),
        message("http_401_advice", "Sign in again or send a valid API token, then try again."),
    ),
    403: (
        message("http_403", "This page is not open to you"),
        message(
            "http_403_advice", "Your role does not allow it. Ask an admin if you need this page."
        ),
    ),
    404: (
        message("http_404", "There is no such page"),
        message(
            "http_404_advice",
            "Check the address. The page may have been deleted, or may belong to a study that "
            "you are not in.",
        ),
    ),
    405: (
        message("http_405", "This address cannot be opened that way"),
        message("http_405_advice", "Use the buttons on the page instead."),
    ),
    409: (
        message("http_409", "That could not be done"),
        message("http_409_advice", "Reload the page, then try again."),
    ),
    410: (
        message("http_410", "This link no longer works"),
        message("http_410_advice", "Ask an admin for a new one."),
    ),
    413: (
        message("http_413", "That is too much to send"),
        message(
            "http_413_advice",
            "Files may hold up to {limit} MB, and a zip of images up to {zip_limit:,} MB. "
            "Split a larger one, or shorten the text.",
            zip_limit=MAX_ZIP_BYTES >> 20,
            limit=MAX_FILE_BYTES >> 20,
        ),
    ),
    500: (
        message("http_500", "Something went wrong on the server"),
        message(
            "http_500_advice", "Try again. If it happens again, the server's log has the details."
        ),
    ),
}

JOINING = re.compile(r"/join/\S+")

log = logging.getLogger(__name__)


def register_error_pages(app: Flask) -> None:
    app.logger.addFilter(_hide_link_tokens)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(CSRFError, _stale_form)
    app.register_error_handler(InputError, _bad_input)
    app.register_error_handler(BlindcalError, _unfinished)
    app.register_error_handler(OperationalError, _no_database)
    app.register_error_handler(OSError, _no_disk)


def is_api_call() -> bool:
    return request.path.startswith("/api/") or request.blueprint == "aliases"


def wants_json() -> bool:
    return is_api_call() or request.is_json or request.accept_mimetypes.best == "application/json"


def previous_page() -> str | None:
    """The page of this app that led here, unless it is the page that was asked for."""
    before = request.referrer or ""
    is_same = request.method == "GET" and before.partition("?")[0] == request.base_url
    return before if before.startswith(request.host_url) and not is_same else None


def _hide_link_tokens(record: logging.LogRecord) -> bool:
    """Flask logs the address of a request that fails."""
    record.msg = JOINING.sub("/join/…", str(record.msg))
    return True


def _http_error(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    heading, advice = EXPLANATIONS.get(status, (verbatim(error.name), error.description))
    from_a_view = error.description not in (type(error).description, BadRequest.description)
    return _page(status, heading, Message.from_json(error.description if from_a_view else advice))


def _stale_form(_error: CSRFError) -> ResponseReturnValue:
    advice = message(
        "stale_form_advice",
        "Go back, reload the page and send it again. Blindcal needs cookies to be allowed.",
    )
    return _page(400, message("stale_form", "This form is out of date"), advice)


def _bad_input(error: InputError) -> ResponseReturnValue:
    return _page(400, message("bad_input", "That needs fixing"), error.message)


def _unfinished(error: BlindcalError) -> ResponseReturnValue:
    heading, _ = EXPLANATIONS[409]
    return _page(409, heading, error.message)


def _no_database(error: OperationalError) -> ResponseReturnValue:
    """Plain text, as a page needs the database to say who is signed in."""
    if is_bad_statement(error):
        raise error  # Flask logs it and shows the page for any other bug
    log.error(explain(error))
    advice = message(
        "database_unavailable",
        "The database is busy, full or down. Nothing saved is lost. Try again.",
    )
    return (jsonify(error=advice) if wants_json() else str(advice)), 503


def _no_disk(error: OSError) -> ResponseReturnValue:
    log.error("A file could not be used", exc_info=error)
    advice = message(
        "disk_failure_advice",
        "{cause}. Ask the operator to check the server's data folder and its temporary folder.",
        cause=cause_of(error),
    )
    return _page(507, message("disk_failure", "The server could not use a file"), advice)


def _page(status: int, heading: Message, advice: Message) -> ResponseReturnValue:
    if wants_json():
        return jsonify(error=advice), status
    context = {"heading": heading, "message": advice, "status": status, "back": previous_page()}
    return render_template("error.html", **context), status
