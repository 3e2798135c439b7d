"""Tests key, model and parameters together, with one call."""

from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass, replace

from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.items.images import ReadImage
from blindcal.items.record import ItemRecord
from blindcal.judges.base import LiveJudge
from blindcal.judges.faults import CallError
from blindcal.judges.images.files import no_images
from blindcal.judges.images.made_up import COLOURS, made_up_image, read_made_up
from blindcal.judges.keyring import Keyring
from blindcal.judges.study import StudySettings
from blindcal.messages import Message, message
from blindcal.schemes.base import Scheme
from blindcal.schemes.unreadable import ANOTHER_FORM, describe_unreadable, fix_for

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
    judge: LiveJudge,
    scheme: Scheme,
    keyring: Keyring,
    item: ItemRecord | None = None,
    read_image: ReadImage = no_images,
    like: Iterable[Content] = (),
) -> Probe:
    """With a real item, the message is judge output: first record who sees it.

    A made-up item has a picture in each column in which the items of `like` have one.
    """
    judge = judge.with_settings(timeout=min(judge.settings.timeout, PATIENCE_SECONDS))
    columns = set(judge.image_columns).union(*map(judge.study.columns_with_images, like))
    made_up = _with_pictures(MADE_UP_ITEMS[scheme.response_count], judge.study, columns)
    content, fields = (item.content, item.fields) if item else (made_up, {})
    request = judge.request(scheme, content, scheme.orders[0], judge.references(fields))
    try:
        with closing(judge.connect(keyring, read_image if item else read_made_up)) as connection:
            reply = connection.call(request, seed=0)
    except (CallError, InputError) as error:
        return Probe(False, error.message)
    model = reply.served_model or judge.settings.default_name
    vote = judge.vote(scheme, request.content, reply.text, reply.finish)
    if vote.unreadable:
        why, fix = describe_unreadable(vote.unreadable), fix_for(vote.unreadable) or ANOTHER_FORM
        return Probe(False, UNREADABLE(model=model, why=why, reply=reply.text[:200], fix=fix))
    return Probe(True, ANSWERED(model=model, reply=reply.text) if item else CONNECTED(model=model))


def _with_pictures(content: Content, study: StudySettings, columns: Collection[str]) -> Content:
    if not columns:
        return content
    first, second = images = tuple(map(made_up_image, COLOURS))
    is_pair_of_images = any(key in columns for key in study.response_keys)
    return replace(
        content,
        text=first.reference if study.text_key in columns else content.text,
        context={key: first.reference for key in study.context_keys if key in columns},
        responses=(first.reference, second.reference) if is_pair_of_images else content.responses,
        images=images,
    )
