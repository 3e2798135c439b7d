"""Within a request, every message becomes a sentence in the reader's language."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from babel import negotiate_locale
from flask import Flask, Response, current_app, g, jsonify, request, session
from flask.json.provider import DefaultJSONProvider
from flask_babel import Babel, format_timedelta, get_translations
from flask_login import current_user
from jinja2 import pass_eval_context
from jinja2.filters import sync_do_join
from jinja2.nodes import EvalContext
from sqlalchemy.exc import OperationalError
from werkzeug.datastructures import LanguageAccept
from werkzeug.http import parse_accept_header

from blindcal import languages
from blindcal.messages import Message, translated_by
from blindcal.web.errors import is_api_call
from blindcal.web.setting_labels import label_of

WITHOUT_A_READER = ("static", "healthz")
CATALOGUES = "catalogues"
TRANSLATED = ("text/html", "application/json")


def translate_requests(app: Flask) -> None:
    """Call this before adding any hook that refuses requests, so that it is translated too."""
    Babel(
        app,
        default_translation_directories=str(languages.CATALOGUES),
        locale_selector=languages.current,
        configure_jinja=False,
    )
    app.extensions[CATALOGUES] = {}
    app.jinja_env.filters["ago"] = _ago
    app.json = _TranslatingJson(app)
    app.jinja_env.policies["json.dumps_function"] = app.json.dumps
    app.jinja_env.filters["join"] = _join
    app.jinja_env.globals["current_language"] = languages.current

    @app.before_request
    def begin_translating() -> None:
        try:
            code = asked_language()
        except OperationalError:  # the account cannot be read, and the refusal must be readable
            _translate(_accepted())
            raise
        _translate(languages.ENGLISH if request.blueprint == "openapi" else code)

    @app.after_request
    def name_the_language(response: Response) -> Response:
        if response.mimetype in TRANSLATED:
            response.headers.setdefault("Content-Language", languages.tag())
            response.headers.add("Vary", "Accept-Language, Cookie")
        return response

    @app.teardown_request
    def end_translating(_error: BaseException | None) -> None:
        if stack := g.pop("translating", None):
            stack.close()


def asked_language() -> str | None:
    """The reader's choice, or else their browser's. A script's token brings no choice with it."""
    if request.endpoint in WITHOUT_A_READER:
        return _accepted()
    is_signed_in = (
        "_user_id" in session and current_user.is_authenticated and not g.get("token_owner")
    )
    chosen: str | None = current_user.language if is_signed_in else session.get("language")
    return chosen if chosen and chosen in languages.offered() else _accepted()


def json_in(language: str, document: Callable[[], object]) -> Response:
    """A file's content for the API: in `language`, unless the caller asks for another."""
    with languages.in_language(asked_language() or language):
        response = jsonify(document())
        response.headers["Content-Language"] = languages.tag()
    return response


def _accepted() -> str | None:
    return _negotiated(request.headers.get("Accept-Language"), *languages.offered())


@lru_cache
def _negotiated(header: str | None, *offered: str) -> str | None:
    codes = {code.lower(): code for code in offered}
    asked = parse_accept_header(header, LanguageAccept)
    wanted = [tag.replace("-", "_") for tag, quality in asked if quality]
    return codes.get((negotiate_locale(wanted, codes) or "").lower())


def _translate(code: str | None) -> None:
    labels = None if is_api_call() else label_of  # its callers write config keys
    code, loaded = code or languages.ENGLISH, current_app.extensions[CATALOGUES]
    g.translating = stack = ExitStack()
    stack.enter_context(languages.in_language(code))
    if code not in loaded:
        loaded[code] = get_translations()
    stack.enter_context(translated_by(loaded[code], labels))


class _TranslatingJson(DefaultJSONProvider):
    """`json` would write a message's English. The session, with its flashes, passes here too."""

    def dumps(self, obj: Any, **kwargs: Any) -> str:
        kwargs.setdefault("default", lambda other: _translated(self.default(other)))
        return super().dumps(_translated(obj), **kwargs)


def _ago(moment: datetime) -> str:
    """Such as "3 days ago", which needs no time zone."""
    return str(format_timedelta(moment - datetime.now(UTC), add_direction=True))


@pass_eval_context
def _join(
    context: EvalContext, parts: Iterable[object], between: str = "", attribute: str | None = None
) -> str:
    """Jinja's own filter would join the messages' English."""
    return sync_do_join(context, map(_translated, parts), between, attribute)


def _translated(value: object) -> object:
    if isinstance(value, dict):
        return {key: _translated(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_translated, value))
    return str(value) if isinstance(value, Message) else value
