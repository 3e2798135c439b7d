"""Values that travel in an address. Signed, so the browser never names a path on the server."""

from typing import Any

from flask import abort, current_app
from itsdangerous import BadSignature, URLSafeSerializer


def signed(value: object, purpose: str) -> str:
    return _serializer(purpose).dumps(value)


def value_of(token: str, purpose: str) -> Any:
    """A token that was changed, or signed for another purpose, leads to no page."""
    try:
        return _serializer(purpose).loads(token)
    except BadSignature:
        abort(404)


def _serializer(purpose: str) -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], purpose)
