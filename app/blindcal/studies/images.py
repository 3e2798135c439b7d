"""The files of a study's images, stored once each by their hash."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.bulk import Bulk
from blindcal.items.images import Image, ReadImage
from blindcal.studies.models import StoredImage


def read_image(session: Session, study_id: int, hash: str) -> bytes:
    return session.scalars(select(StoredImage.data).filter_by(study_id=study_id, hash=hash)).one()


def has_images(session: Session, study_id: int) -> bool:
    return bool(session.scalar(select(StoredImage.hash).filter_by(study_id=study_id).limit(1)))


def store_images(
    bulk: Bulk, study_id: int, dataset_id: int, images: Iterable[Image], read: ReadImage
) -> None:
    """Only a few are in memory at a time."""
    with bulk.database.read() as session:
        stored = set(session.scalars(select(StoredImage.hash).filter_by(study_id=study_id)))
    owner = {"study_id": study_id, "dataset_id": dataset_id}
    rows = (
        owner | {"hash": image.hash, "media_type": image.media_type, "data": read(image.hash)}
        for image in sorted(set(images))
        if image.hash not in stored
    )
    bulk.insert(StoredImage, rows)
