"""Stores studies, items and questions. Storing the same thing twice changes nothing."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from sqlalchemy import Select, delete, select, update
from sqlalchemy.orm import Session

from blindcal.db.base import ROW_LOCK, ROWS_PER_INSERT, get_or_create, insert_new
from blindcal.db.bulk import Bulk
from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.images import ReadImage
from blindcal.items.record import ItemRecord, data_hash
from blindcal.schemes.base import Scheme
from blindcal.studies.images import store_images
from blindcal.studies.models import (
    Dataset,
    DatasetItem,
    DeletedConfig,
    Item,
    Origin,
    SchemeVersion,
    Study,
    StudyRow,
    Unfinished,
    UnfinishedKind,
    Visibility,
    config_origin,
)


def store_study(session: Session, which: int | Origin, name: str, description: str) -> Study:
    """By its id or its origin. It is locked until the commit, so its runs are numbered in turn."""
    if isinstance(which, int):
        study = session.get_one(Study, which)
    else:
        study, _ = get_or_create(session, Study, {"origin": which}, name=name)
    session.refresh(study, with_for_update=ROW_LOCK)
    study.description = description
    return study


def begin_import(session: Session, which: int | Origin, name: str) -> int:
    """The id of the study to import into. A new one is hidden until `finish_import`."""
    if isinstance(which, int):
        return session.get_one(Study, which).id
    study, is_new = get_or_create(
        session, StudyRow, {"origin": which}, name=name, visibility=Visibility.HIDDEN
    )
    if is_new:
        session.add(Unfinished(part=UnfinishedKind.NEW_STUDY, row_id=study.id))
    return study.id


def finish_import(session: Session, study_id: int) -> None:
    """Imports take turns, so all that is unfinished belongs to this one."""
    session.execute(delete(Unfinished))
    _set_visibility(session, study_id, Visibility.VISIBLE)


def hide_deleted_study(session: Session, study_id: int) -> None:
    study = session.get_one(Study, study_id)
    if study.origin.startswith(config_origin("")):  # it may have been renamed
        insert_new(session, DeletedConfig, [{"origin_hash": digest(study.origin)}])
    session.add(Unfinished(part=UnfinishedKind.DELETED_STUDY, row_id=study_id))
    _set_visibility(session, study_id, Visibility.HIDDEN)


def _set_visibility(session: Session, study_id: int, visibility: Visibility) -> None:
    study = update(StudyRow).filter_by(id=study_id)
    session.connection().execute(study.values(visibility=visibility))


def store_scheme(session: Session, study_id: int, scheme: Scheme) -> int:
    definition = scheme.model_dump(mode="json")
    key = {"study_id": study_id, "wording": scheme.wording}
    version, _ = get_or_create(session, SchemeVersion, key, definition=definition)
    version.definition = definition  # shortcut keys and the like may change under one wording
    return version.id


def store_dataset(
    bulk: Bulk, study_id: int, items: Sequence[ItemRecord], read_image: ReadImage | None = None
) -> int:
    identities = [item.identity for item in items]
    key = {"study_id": study_id, "data_hash": data_hash(items, identities)}
    with bulk.database.write() as session:
        dataset, is_new = get_or_create(session, Dataset, key, size=len(items))
        if not is_new:
            return dataset.id
        session.add(Unfinished(part=UnfinishedKind.DATASET, row_id=dataset.id))
    if images := [image for item in items for image in item.content.images]:
        assert read_image
        store_images(bulk, study_id, dataset.id, images, read_image)
    # In hash order, so that the row ids that annotators see say nothing of the file's order.
    shuffled = sorted(zip(identities, items, strict=True), key=lambda pair: pair[0])
    contents = (
        {"study_id": study_id, "identity": identity, "content": item.content.to_json()}
        for identity, item in shuffled
    )
    bulk.insert(Item, contents)
    with bulk.database.read() as session:
        ids = _ids_of(session, study_id, [identity for identity, _ in shuffled])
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
    # In the order of the key, so that each step writes few pages.
    bulk.insert(DatasetItem, sorted(hidden, key=itemgetter("item_id")))
    return dataset.id


def _ids_of(session: Session, study_id: int, identities: Sequence[str]) -> dict[str, int]:
    """Only these are read, as a study that takes batches grows without limit."""
    stored = select(Item.identity, Item.id).filter_by(study_id=study_id)
    ids: dict[str, int] = {}
    for start in range(0, len(identities), ROWS_PER_INSERT):
        some = identities[start : start + ROWS_PER_INSERT]
        ids.update(session.execute(stored.where(Item.identity.in_(some))).all())
    return ids


def item_ids_by_key(session: Session, dataset_id: int) -> dict[str, int]:
    rows = select(DatasetItem.key, DatasetItem.item_id).filter_by(dataset_id=dataset_id)
    return dict(session.execute(rows.order_by(DatasetItem.position)).all())


def stored_items(
    session: Session, dataset_id: int, among: Select[int] | None = None
) -> Iterator[tuple[int, ItemRecord]]:
    """Each with its id."""
    rows = select(Item.id, DatasetItem.key, Item.content, DatasetItem.fields).join(DatasetItem)
    rows = rows.filter_by(dataset_id=dataset_id)
    if among is not None:
        rows = rows.where(DatasetItem.item_id.in_(among))
    for item_id, key, content, fields in session.execute(rows):
        yield item_id, ItemRecord(key, Content.from_json(content), fields)
