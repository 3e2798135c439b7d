"""How large a request's body may be. A route takes only a small form, unless it says otherwise."""

from typing import TypeVar

from flask import current_app, request

from blindcal.files.limits import MAX_FILE_BYTES, MAX_ZIP_BYTES

Taker = TypeVar("Taker")

MAX_FORM_BYTES = 2 * 1024 * 1024
MAX_BODY_BYTES = MAX_FORM_BYTES + MAX_FILE_BYTES + MAX_ZIP_BYTES


def takes_files(taker: Taker) -> Taker:
    """Marks a view, or every view of a blueprint."""
    taker.upload_limit = MAX_FORM_BYTES + MAX_FILE_BYTES  # type: ignore[attr-defined]
    return taker


def takes_zips(taker: Taker) -> Taker:
    """JSON is read into memory, so only a route that takes a zip may be sent this much."""
    taker.upload_limit = MAX_BODY_BYTES  # type: ignore[attr-defined]
    return taker


def allow_uploads() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    blueprint = current_app.blueprints.get(request.blueprint or "")
    if limit := getattr(view, "upload_limit", None) or getattr(blueprint, "upload_limit", None):
        request.max_content_length = limit
