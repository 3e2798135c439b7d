"""Asks before showing what could unblind someone."""

from collections.abc import Collection

from flask import redirect, render_template, request
from flask.typing import ResponseReturnValue

from blindcal.accounts.access import signed_in_user
from blindcal.db.current import current_database
from blindcal.exposure.models import Sight
from blindcal.messages import Message
from blindcal.overview.disclosure import Disclosure
from blindcal.runs.models import Run
from blindcal.web.errors import previous_page


def disclose(
    run: Run, what: Message, item_keys: Collection[str] | None, sight: Sight = Sight.VERDICT
) -> ResponseReturnValue | None:
    """None once the exposure is on record; until then, what to send instead. A POST consents."""
    return ask_or_record(Disclosure(run, signed_in_user(), what, item_keys, sight))


def ask_or_record(disclosure: Disclosure, *, is_a_form: bool = False) -> ResponseReturnValue | None:
    """The POST of a form is no consent, and its page is shown in answer to it."""
    consents = request.method == "POST" and not is_a_form
    with current_database().read() as session:
        disclosure.item_ids(session)
        if not consents and disclosure.needs_consent(session):
            return render_template(
                "web/reports/consent.html",
                about=disclosure,
                at_stake=disclosure.at_stake(session),
                disputes=disclosure.adjudications_at_stake(session),
                run=disclosure.run,
                back=previous_page(),
            )
    with current_database().write() as session:
        disclosure.record(session)
    return redirect(request.full_path.rstrip("?")) if consents else None


def record_shown(run: Run, what: Message, item_keys: Collection[str]) -> None:
    """For a form that is shown again in answer to its own POST."""
    with current_database().write() as session:
        Disclosure(run, signed_in_user(), what, item_keys).record(session)
