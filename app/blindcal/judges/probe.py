"""Tests key, model and parameters together, with one call."""

from contextlib import closing
from dataclasses import dataclass

from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.judges.base import LiveJudge
from blindcal.judges.faults import CallError
from blindcal.judges.keyring import Keyring
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.unreadable import ANOTHER_FORM, fix_for

MADE_UP_ITEMS = {
    0: Content("The parcel came on Tuesday, as promised."),
    2: Content("What is two and two?", responses=("Four.", "Five.")),
}
"""By the number of responses that a question compares."""
PATIENCE_SECONDS = 60

UNREADABLE = message(
    "probe_unreadable",
    "{model} answered, but its reply could not be read ({why}): “{reply}”. {fix}",
)
ANSWERED = message("probe_answered", "{model} answered your first item:\n{reply}")
CONNECTED = message(
    "probe_connected", "Connected. {model} answered a made-up item, and its reply was readable."
)


@dataclass(frozen=True)
class Probe:
    ok: bool
    message: Message


def probe(
    judge: LiveJudge, scheme: Scheme, keyring: Keyring, item: ItemRecord | None = None
) -> Probe:
    """With a real item, the message is judge output: first record who sees it."""
    judge = judge.with_settings(timeout=min(judge.settings.timeout, PATIENCE_SECONDS))
    made_up = MADE_UP_ITEMS[scheme.response_count]
    content, fields = (item.content, item.fields) if item else (made_up, {})
    request = judge.request(scheme, content, scheme.orders[0], judge.references(fields))
    try:
        with closing(judge.connect(keyring)) as connection:
            reply = connection.call(request, seed=0)
    except (CallError, InputError) as error:
        return Probe(False, error.message)
    model = reply.served_model or judge.settings.default_name
    vote = judge.vote(scheme, request.content, reply.text, reply.finish)
    if vote.unreadable:
        why, fix = vote.unreadable, fix_for(vote.unreadable) or ANOTHER_FORM
        return Probe(False, UNREADABLE(model=model, why=why, reply=reply.text[:200], fix=fix))
    return Probe(True, ANSWERED(model=model, reply=reply.text) if item else CONNECTED(model=model))
