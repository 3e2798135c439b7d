"""Stores studies, items and questions. Storing the same thing twice changes nothing."""

from collections.abc import Container, Iterator, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK, get_or_create, insert_new
from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.schemes.base import Scheme
from blindcal.studies.models import Dataset, DatasetItem, Item, Origin, SchemeVersion, Study


def store_study(session: Session, which: int | Origin, name: str, description: str) -> Study:
    """By its id or its origin. It is locked until the commit, so its runs are numbered in turn."""
    if isinstance(which, int):
        study = session.get_one(Study, which)
    else:
        study, _ = get_or_create(session, Study, {"origin": which}, name=name)
    session.refresh(study, with_for_update=ROW_LOCK)
    study.description = description
    return study


def store_scheme(session: Session, study_id: int, scheme: Scheme) -> int:
    definition = scheme.model_dump(mode="json")
    key = {"study_id": study_id, "wording": scheme.wording}
    version, _ = get_or_create(session, SchemeVersion, key, definition=definition)
    version.definition = definition  # shortcut keys and the like may change under one wording
    return version.id


def store_dataset(session: Session, study_id: int, items: Sequence[ItemRecord]) -> Dataset:
    identities = [item.identity for item in items]
    data_hash = digest(identities, [digest(item.fields) for item in items])
    key = {"study_id": study_id, "data_hash": data_hash}
    dataset, is_new = get_or_create(session, Dataset, key, size=len(items))
    if not is_new:
        return dataset
    # In hash order, so that the row ids that annotators see say nothing of the file's order.
    shuffled = sorted(zip(identities, items, strict=True), key=lambda pair: pair[0])
    contents = (
        {"study_id": study_id, "identity": identity, "content": item.content.to_json()}
        for identity, item in shuffled
    )
    insert_new(session, Item, contents)
    stored = session.execute(select(Item.identity, Item.id).filter_by(study_id=study_id))
    ids = dict(stored.all())
    hidden = (
        {
            "dataset_id": dataset.id,
            "item_id": ids[identity],
            "position": position,
            "key": item.key,
            "fields": item.fields,
        }
        for position, (identity, item) in enumerate(zip(identities, items, strict=True))
    )
    insert_new(session, DatasetItem, hidden)
    return dataset


def item_ids_by_key(session: Session, dataset_id: int) -> dict[str, int]:
    rows = select(DatasetItem.key, DatasetItem.item_id).filter_by(dataset_id=dataset_id)
    return dict(session.execute(rows.order_by(DatasetItem.position)).all())


def stored_items(
    session: Session, dataset_id: int, among: Container[int] | None = None
) -> Iterator[tuple[int, ItemRecord]]:
    """Each with its id."""
    rows = select(Item.id, DatasetItem.key, Item.content, DatasetItem.fields).join(DatasetItem)
    for item_id, key, content, fields in session.execute(rows.filter_by(dataset_id=dataset_id)):
        if among is None or item_id in among:
            yield item_id, ItemRecord(key, Content.from_json(content), fields)
