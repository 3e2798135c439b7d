"""Refuses what could unblind someone, unless the request says `?unblind=true`."""

from flask import abort

from blindcal.db.current import current_database
from blindcal.messages import Message
from blindcal.overview.disclosure import Disclosure


def refuse_or_record(disclosure: Disclosure, refusal: Message, *, unblind: bool) -> None:
    with current_database().write() as session:
        if not unblind and disclosure.needs_consent(session):
            abort(409, refusal)
        disclosure.record(session)
