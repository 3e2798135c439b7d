"""The stored images of a job's items, and which of them its judge is sent."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from blindcal.db.database import Database, patiently
from blindcal.generation.models import Job, StoredRequest
from blindcal.items.content import Content
from blindcal.items.images import ReadImage
from blindcal.studies.images import has_images, read_image
from blindcal.studies.models import Item


def stored_images(database: Database, study_id: int) -> ReadImage:
    def read(image_hash: str) -> bytes:
        with database.read() as session:
            return read_image(session, study_id, image_hash)

    return lambda image_hash: patiently(lambda: read(image_hash))


def contents_with_images(session: Session, job: Job) -> Iterator[Content]:
    if has_images(session, job.study_id):
        asked = select(StoredRequest.item_id).filter_by(job_id=job.id)
        stored = session.scalars(select(Item.content).where(Item.id.in_(asked)))
        yield from (content for content in map(Content.from_json, stored) if content.images)


def image_counts(session: Session, job: Job) -> dict[str, int]:
    """How many of its items have images, by whether the judge is sent them all."""
    judge = job.judge.live()
    withheld = [judge.withholds_images(each) for each in contents_with_images(session, job)]
    return {
        "items_with_images_sent": withheld.count(False),
        "items_with_images_withheld": withheld.count(True),
    }
