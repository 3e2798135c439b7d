"""Tests key, model and parameters together, with one generation."""

from contextlib import closing
from dataclasses import dataclass

from blindcal.config.judges import JudgeSettings
from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.judges.endpoint import Endpoint
from blindcal.judges.faults import CallError
from blindcal.judges.keyring import Keyring
from blindcal.judges.model import Judge
from blindcal.schemes.base import Scheme

MADE_UP_ITEM = Content("The parcel came on Tuesday, as promised.")
MADE_UP_PAIR = Content("What is two and two?", responses=("Four.", "Five."))
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Probe:
    ok: bool
    message: str


def probe(
    settings: JudgeSettings,
    scheme: Scheme,
    keyring: Keyring,
    item: ItemRecord | None = None,
) -> Probe:
    """With a real item, the message is judge output: record the exposure first."""
    impatient = settings.model_copy(update={"timeout": min(settings.timeout, PATIENCE_SECONDS)})
    judge = Judge(impatient)
    made_up = MADE_UP_PAIR if len(scheme.orders) > 1 else MADE_UP_ITEM
    content, fields = (item.content, item.fields) if item else (made_up, {})
    question = judge.question(scheme, content, scheme.orders[0], judge.references(fields))
    try:
        with closing(Endpoint(judge, keyring.key_for(settings))) as endpoint:
            reply = endpoint.ask(question, seed=0)
    except (CallError, InputError) as error:
        return Probe(False, str(error))
    model = reply.served_model or settings.model
    vote = judge.vote(question, reply)
    if vote.unreadable:
        return Probe(
            False,
            f"{model} answered, but its reply could not be read ({vote.unreadable}): "
            f"“{reply.text[:200]}”. Raise the token limit, or change the prompt.",
        )
    if item:
        return Probe(True, f"{model} answered your first item:\n{reply.text}")
    return Probe(True, f"Connected. {model} answered a made-up item, and its reply was readable.")
