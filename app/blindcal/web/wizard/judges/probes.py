"""The two one-call tests of a draft's judge."""

from contextlib import suppress
from functools import partial

from blindcal.accounts.access import signed_in_user
from blindcal.config.settings import Settings
from blindcal.errors import InputError
from blindcal.exposure.record import record_trial
from blindcal.items.images import ReadImage
from blindcal.items.record import ItemRecord
from blindcal.judges.base import LiveJudge
from blindcal.judges.probe import Probe, probe
from blindcal.runs.creation.inputs import image_reader, read_all_items
from blindcal.runs.creation.kept_inputs import stored_image
from blindcal.runs.services import Services
from blindcal.sampling.holdout import first_open_item


def on_made_up_item(services: Services, settings: Settings, judge: LiveJudge) -> Probe:
    items: list[ItemRecord] = []
    with suppress(InputError):  # a key can be tested before the files are in order
        items, _ = _items(services, settings)
    like = [item.content for item in items]
    return probe(judge, settings.schemes[0], services.keyring, like=like)


def on_first_item(services: Services, settings: Settings, judge: LiveJudge) -> Probe:
    items, read_image = _items(services, settings)
    with services.database.write() as session:
        item = first_open_item(session, items)
        record_trial(session, signed_in_user().name, item.identity)
    return probe(judge, settings.schemes[0], services.keyring, item, read_image)


def _items(services: Services, settings: Settings) -> tuple[list[ItemRecord], ReadImage]:
    folder = services.files.folder
    images = image_reader(settings, folder, partial(stored_image, services.database))
    return read_all_items(settings, folder, [], images), images.read_image
