"""Work that may outlast a request. It goes on in a thread, and a page shows how far it is."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any

from flask import (
    Blueprint,
    current_app,
    flash,
    get_flashed_messages,
    redirect,
    render_template,
    request,
    url_for,
)
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import allow, signed_in_user
from blindcal.accounts.models import Role
from blindcal.digest import digest
from blindcal.errors import BlindcalError
from blindcal.messages import Message, message
from blindcal.web.context import services

blueprint = Blueprint("long_work", __name__)

PATIENCE_SECONDS = 2
KEPT_SECONDS = 3600
NOT_UNDER_WAY = message(
    "work_not_under_way",
    "That work is no longer under way. It has finished, or the server was restarted.",
)

_beginning = threading.Lock()


@dataclass(kw_only=True)
class Work:
    title: Message
    """What it is doing now."""
    outcome: Future[Any] = field(default_factory=Future)
    began: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.began)

    @property
    def news(self) -> dict[str, object]:
        """What the progress page asks for."""
        return {"over": self.outcome.done(), "title": self.title}

    def begin(self, do: Callable[[], object]) -> None:
        def finish() -> None:
            try:
                self.outcome.set_result(do())
            except Exception as error:  # noqa: BLE001 (whoever waits for it raises it)
                self.outcome.set_exception(error)

        if services().worker_process:
            threading.Thread(target=copy_context().run, args=[finish], daemon=True).start()
        else:  # a WSGI host may have several processes, or allow no threads
            finish()

    def ends_in_time(self) -> bool:
        """A browser waits only a moment, and is then shown progress. A script waits for the end."""
        is_browser = "text/html" in request.headers.get("Accept", "")
        patience = PATIENCE_SECONDS if is_browser and services().worker_process else None
        return bool(wait([self.outcome], patience).done)


@dataclass(kw_only=True)
class SlowRequest(Work):
    outcome: Future[tuple[ResponseReturnValue, list[Any]]] = field(default_factory=Future)
    """The response, and the notices for the next page."""
    back: str
    """The page that shows an error that comes late."""
    address: str
    """Of its progress page."""
    subject: str = ""
    """What it works on, such as a file's name, if the title does not say."""

    @property
    def has_failed(self) -> bool:
        return self.outcome.done() and self.outcome.exception() is not None

    def response(self) -> ResponseReturnValue:
        response, notices = self.outcome.result()
        for tone, notice in notices:
            flash(notice, tone)
        return response


def slow_requests() -> dict[tuple[str, str], SlowRequest]:
    """Those that have not been answered, by their sender's name and a hash of what was sent."""
    found: dict[tuple[str, str], SlowRequest] = current_app.extensions.setdefault("slow", {})
    return found


def work_of(sender: str) -> list[SlowRequest]:
    """What is under way, and what failed without the sender being told."""
    own = [work for (name, _), work in [*slow_requests().items()] if name == sender]
    return [work for work in own if not work.outcome.done() or work.has_failed]


def with_progress(
    title: Message,
    respond: Callable[[Work], ResponseReturnValue],
    back: str,
    *,
    subject: str = "",
    choices: object = None,
    **query: Any,
) -> ResponseReturnValue:
    """What `respond` gives or raises, or else the way to a page that waits for it.

    The same request, sent again meanwhile, finds the work of the first. `choices` is what makes
    two requests the same, where different forms can ask for the same work.
    """
    # A form that is loaded again has another token.
    choices = choices or [field for field in request.form.lists() if field[0] != "csrf_token"]
    key = signed_in_user().name, digest(request.method, request.full_path, choices)
    address = url_for("long_work.progress", key=key[1], **query)
    with _beginning:
        _forget_abandoned()
        work = slow_requests().get(key)
        if is_new := work is None or work.outcome.done():
            slow_requests()[key] = SlowRequest(
                title=title, back=back, address=address, subject=subject
            )
        work = slow_requests()[key]
    if is_new:
        # The session may have been sent by the end, so its notices travel with the response.
        work.begin(lambda: (respond(work), get_flashed_messages(with_categories=True)))
    if not work.ends_in_time():
        return redirect(address)
    slow_requests().pop(key, None)
    return work.response()


@blueprint.get("/progress/<key>")
@allow(Role.ADMIN, Role.RESEARCHER)
def progress(key: str) -> ResponseReturnValue:
    own = signed_in_user().name, key
    work = slow_requests().get(own)
    if "X-Refresh" in request.headers:
        return work.news if work else {"over": True}
    if work is None:
        flash(NOT_UNDER_WAY, "accent")
        return redirect("/")
    if not work.outcome.done():
        return render_template("web/progress.html", work=work)
    slow_requests().pop(own, None)
    try:
        return work.response()
    except BlindcalError as error:
        flash(error.message, "error")
        return redirect(work.back)


def _forget_abandoned() -> None:
    """A response may hold a large file."""
    for key, work in [*slow_requests().items()]:
        if work.outcome.done() and work.seconds > KEPT_SECONDS:
            slow_requests().pop(key, None)
