"""A study's API keys, as the pages take them."""

from collections.abc import Iterable

from sqlalchemy.orm import Session

from blindcal.digest import digest
from blindcal.messages import message
from blindcal.runs.keys import Address, NewKey, addresses_of, set_key
from blindcal.web.api.models import Setup

CARRYING_ON = message("fix_saved", "Saved. The calls that an error had stopped now carry on.")


def key_fields(session: Session, study_id: int) -> dict[str, Address]:
    """A field is named after its address, so that an old page cannot send a key to another."""
    return {f"key-{digest(each.url)[:12]}": each for each in addresses_of(session, study_id)}


def save_keys(session: Session, study_id: int, keys: Iterable[NewKey]) -> None:
    for key in keys:
        set_key(session, study_id, key)
        if setup := session.get(Setup, study_id):  # or the API's next run would use the old key
            setup.settings = key.put_in(setup.settings)
