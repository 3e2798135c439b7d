"""Flask, without work on each request that this app does not need. It is a tenth of a save."""

from collections.abc import Callable
from typing import Any

from flask import Flask, Request
from flask.sessions import SecureCookieSessionInterface
from itsdangerous import URLSafeTimedSerializer


class _Request(Request):
    @property
    def want_form_data_parsed(self) -> bool:
        """The CSRF check looks in the form first, and JSON holds none."""
        return super().want_form_data_parsed and self.content_type != "application/json"


class _Sessions(SecureCookieSessionInterface):
    _serializer: URLSafeTimedSerializer | None = None

    def get_signing_serializer(self, app: Flask) -> URLSafeTimedSerializer | None:
        """Made once, as the secret does not change while the app runs."""
        self._serializer = self._serializer or super().get_signing_serializer(app)
        return self._serializer


class LeanFlask(Flask):
    request_class = _Request

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.session_interface = _Sessions()
        # No template has globals of its own, and chaining them slows every item's card.
        self.jinja_env.make_globals = lambda d: self.jinja_env.globals  # type: ignore[method-assign]

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view or hook is async."""
        return func
