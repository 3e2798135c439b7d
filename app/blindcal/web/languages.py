"""Within a request, every message becomes a sentence in the reader's language."""

from collections.abc import Iterable
from contextlib import ExitStack
from datetime import UTC, datetime
from typing import Any

from babel import negotiate_locale
from flask import Flask, g, request
from flask.json.provider import DefaultJSONProvider
from flask_babel import Babel, format_timedelta, get_locale, get_translations
from jinja2 import pass_eval_context
from jinja2.filters import sync_do_join
from jinja2.nodes import EvalContext

from blindcal import languages
from blindcal.messages import Message, translated_by
from blindcal.web.setting_labels import label_of

API_BLUEPRINTS = ("api", "aliases")
"""Their callers write config keys, so their messages name settings by key."""


def translate_requests(app: Flask) -> None:
    """Call this before adding any other hook, so that their refusals are translated too."""
    offered = languages.offered()

    def preferred() -> str | None:
        wanted = [tag.replace("-", "_") for tag, quality in request.accept_languages if quality]
        return negotiate_locale(wanted, offered)

    Babel(
        app,
        default_translation_directories=str(languages.CATALOGUES),
        locale_selector=preferred,
        configure_jinja=False,
    )
    app.jinja_env.filters["ago"] = _ago
    app.json = _TranslatingJson(app)
    app.jinja_env.policies["json.dumps_function"] = app.json.dumps
    app.jinja_env.filters["join"] = _join
    app.jinja_env.globals["locale"] = get_locale

    @app.before_request
    def begin_translating() -> None:
        g.translating = ExitStack()
        labels = None if request.blueprint in API_BLUEPRINTS else label_of
        g.translating.enter_context(translated_by(get_translations(), labels))

    @app.teardown_request
    def end_translating(_error: BaseException | None) -> None:
        g.pop("translating", ExitStack()).close()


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
    return sync_do_join(context, map(_sentence, parts), between, attribute)


def _translated(value: object) -> object:
    if isinstance(value, dict):
        return {key: _translated(each) for key, each in value.items()}
    return list(map(_translated, value)) if isinstance(value, list | tuple) else _sentence(value)


def _sentence(value: object) -> object:
    return str(value) if isinstance(value, Message) else value
