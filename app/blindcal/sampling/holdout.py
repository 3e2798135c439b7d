"""The held-out test set: which items join it, what may be shown without it, and its openings.

No other module knows which items are held out. Whatever shows an item beside a label or a verdict
passes its items through one of the `open_` functions first.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Protocol, TypeVar

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.db.base import insert_new
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.exposure import sights
from blindcal.exposure.models import Sight
from blindcal.exposure.record import record_exposure, seen_among
from blindcal.items.content import Content
from blindcal.items.plain import gist
from blindcal.items.record import ItemRecord
from blindcal.messages import message
from blindcal.sampling.holdout_state import HoldoutState
from blindcal.sampling.holdout_tables import HeldOutItem, Opening
from blindcal.sampling.samples import sampled_ids
from blindcal.schemes.reply import fold
from blindcal.studies.models import DatasetItem, Item


class AboutAnItem(Protocol):
    @property
    def item_id(self) -> int: ...


Row = TypeVar("Row", bound=AboutAnItem)
Value = TypeVar("Value")


def open_ids(session: Session, study_id: int, item_ids: Iterable[int]) -> set[int]:
    return set(item_ids) - _held_out(session, study_id)


def open_items(session: Session, study_id: int, by_id: Mapping[int, Value]) -> dict[int, Value]:
    held_out = _held_out(session, study_id)
    return {item_id: value for item_id, value in by_id.items() if item_id not in held_out}


def open_rows(session: Session, study_id: int, rows: Iterable[Row]) -> list[Row]:
    held_out = _held_out(session, study_id)
    return [row for row in rows if row.item_id not in held_out]


def open_records(session: Session, items: Iterable[ItemRecord]) -> Iterator[ItemRecord]:
    """For items that belong to no study yet: those that no study holds out."""
    identities = select(Item.identity).join(HeldOutItem).filter_by(is_retired=False)
    held_out = set(session.scalars(identities))
    return (item for item in items if not held_out or item.identity not in held_out)


def first_open_item(session: Session, items: Iterable[ItemRecord]) -> ItemRecord:
    for item in open_records(session, items):
        return item
    raise InputError(message("every_item_held_out", "Every item is in a held-out test set."))


def items_for_opening(
    session: Session, study_id: int, by_id: Mapping[int, Value]
) -> dict[int, Value]:
    """The held-out items. Only figures may be made of them, and those go to `record_opening`."""
    held_out = _held_out(session, study_id)
    return {item_id: value for item_id, value in by_id.items() if item_id in held_out}


def record_opening(
    session: Session,
    *,
    study_id: int,
    run_id: int,
    judge: str,
    fingerprint: str,
    actor: str,
    results: Mapping[str, object],
) -> None:
    session.add(Opening(study_id=study_id, fingerprint=fingerprint, actor=actor, results=results))
    what = sights.HOLDOUT_RESULT(judge=judge)
    record_exposure(session, study_id=study_id, run_id=run_id, person=actor, what=what)


def state_of(session: Session, study_id: int, sample_id: int | None) -> HoldoutState:
    items = _held_out(session, study_id).intersection(sampled_ids(session, sample_id))
    current = select(Opening).filter_by(study_id=study_id, is_retired=False)
    openings = session.scalars(current.order_by(Opening.id)).all()
    retired = select(func.count(HeldOutItem.item_id)).filter_by(study_id=study_id, is_retired=True)
    results = {each.fingerprint: each.results for each in openings}
    return HoldoutState(
        len(items), len(openings), results, session.scalars(retired).one(), sample_id
    )


def held_out_digest(session: Session) -> str:
    """Changes whenever any study's holdout does, and tells nothing else."""
    held_out = select(HeldOutItem.item_id).filter_by(is_retired=False)
    return digest(sorted(session.scalars(held_out)))


def retire(session: Session, study_id: int) -> None:
    """The held-out items become open ones, and their openings no longer count."""
    for table in (HeldOutItem, Opening):
        session.execute(update(table).filter_by(study_id=study_id).values(is_retired=True))


def hold_out(
    session: Session,
    study_id: int,
    settings: Settings,
    sampled: Mapping[int, ItemRecord],
    reported_samples: Collection[int],
    tried: Collection[str] = (),
) -> None:
    """Hold out a share of a sample. An item whose results anyone may have seen stays open, and so
    does one that a judge was `tried` on, by identity."""
    design = settings.judge_calibration.design
    kin = {item_id: _tags(item, settings) for item_id, item in sampled.items()}
    seen = {item_id for each in reported_samples for item_id in sampled_ids(session, each)}
    seen |= {item_id for item_id, item in sampled.items() if item.identity in tried}
    seen |= seen_among(
        session, select(Item.id).filter_by(study_id=study_id), sights=[Sight.VERDICT]
    )
    held_out = _held_out(session, study_id)
    chosen = choose(kin, held_out, seen - held_out, design.test_share, design.seed)
    insert_new(session, HeldOutItem, ({"item_id": each, "study_id": study_id} for each in chosen))


def choose(
    kin: Mapping[int, Iterable[str]], held_out: set[int], seen: set[int], share: float, seed: int
) -> set[int]:
    """Which sampled items to hold out. Items that share a tag in `kin` stay on one side, and none
    of them is held out if one has been seen."""
    chosen = held_out & kin.keys()
    for family in sorted(
        _families(kin), key=lambda each: (not each & held_out, digest("seal", seed, min(each)))
    ):
        if not family & seen and (family & held_out or len(chosen) < round(share * len(kin))):
            chosen |= family
    return chosen


def open_families(
    session: Session, study_id: int, settings: Settings, items: Mapping[int, ItemRecord]
) -> list[set[int]]:
    """These items, joined by text or group, less each family that has a held-out member.

    An open item can have a held-out twin: one in another sample, or one that was drawn later.
    """
    held_out = _held_out(session, study_id)
    kin = {item_id: _tags(item, settings) for item_id, item in items.items()}
    rows = select(Item.id, Item.content, DatasetItem.fields).join(DatasetItem)
    for item_id, content, fields in session.execute(rows.where(Item.id.in_(held_out))):
        item = ItemRecord("", Content.from_json(content), fields)
        kin.setdefault(item_id, []).extend(_tags(item, settings))
    return [family for family in _families(kin) if not family & held_out]


def _tags(item: ItemRecord, settings: Settings) -> list[str]:
    group = item.fields.get(settings.item_properties.group_key or "")
    text = digest(fold(gist(item.content, settings.item_properties.part_formats)))
    return [text, *([f"group {group}"] if group else [])]


def _families(kin: Mapping[int, Iterable[str]]) -> list[set[int]]:
    families: dict[str, set[int]] = {}
    for item_id, tags in kin.items():
        tags = [*tags, f"item {item_id}"]
        family = {item_id}.union(*(families.get(tag, ()) for tag in tags))
        families |= {tag: family for member in family for tag in [*kin[member], f"item {member}"]}
    return list({min(family): family for family in families.values()}.values())


def _held_out(session: Session, study_id: int) -> set[int]:
    ids = select(HeldOutItem.item_id).filter_by(study_id=study_id, is_retired=False)
    return set(session.scalars(ids))
