"""The files of a study's images, stored once each by their hash."""

import io
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.bulk import Bulk
from blindcal.files.orientation import upright
from blindcal.items.images import Image, ReadImage
from blindcal.studies.models import StoredImage

SMALL_SIDE = 640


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


def small_copy(data: bytes) -> bytes:
    """A WebP file that fits a square of `SMALL_SIDE`. It is upright, and has no metadata."""
    from PIL import Image as pillow

    with pillow.open(io.BytesIO(data)) as picture:
        picture.draft(None, (SMALL_SIDE, SMALL_SIDE))
        shown = upright(picture)
    if shown.mode == "I;16":  # converting would turn all but the darkest greys white
        shown = shown.point(lambda grey: grey / 256)
    shown = shown.convert("RGBA" if shown.has_transparency_data else "RGB")
    shown.thumbnail((SMALL_SIDE, SMALL_SIDE))
    shown.save(copy := io.BytesIO(), "WEBP", quality=75)
    return copy.getvalue()
