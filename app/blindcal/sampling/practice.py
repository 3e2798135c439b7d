"""Keeps practice and samples apart: people are told the answer to a practice item."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import Select, exists, select
from sqlalchemy.orm import Session, undefer

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.labelling.practice.models import PracticeAnswer, PracticeItem
from blindcal.sampling.models import Sample, SampledItem
from blindcal.studies.models import Dataset, DatasetItem, Item
from blindcal.text import searchable

Known = tuple[str | None, Content]
"""An item's id in the data, if it has one, and its content."""


def told_items(session: Session, study_id: int) -> list[PracticeItem]:
    """Those in the practice round, and those that someone answered before their removal."""
    answered = exists().where(PracticeAnswer.practice_item_id == PracticeItem.id)
    told = select(PracticeItem).filter_by(study_id=study_id).order_by(PracticeItem.id)
    told = told.where(~PracticeItem.is_removed | answered)
    return list(session.scalars(told.options(undefer(PracticeItem.item_key))))


def used_for_practice(session: Session, study_id: int) -> set[int]:
    """The ids of the study's items that no new sample may hold, and no figure may count."""
    told = [(each.item_key, each.content) for each in told_items(session, study_id)]
    items = select(Item.id, Item.content).filter_by(study_id=study_id)
    return set(_same_as(session, study_id, told, items)) if told else set()


def practice_digest(session: Session, study_id: int) -> str:
    """While it stays the same, no stored item joins or leaves `used_for_practice`."""
    told = told_items(session, study_id)
    by_key = _with_keys(session, study_id, [each.item_key for each in told])
    return digest([(each.item_key, each.stored_content) for each in told], sorted(by_key))


def is_sampled(session: Session, study_id: int, item: Known) -> bool:
    """Whether any sample of the study holds it, or a copy of it. A holdout is part of a sample."""
    items = select(Item.id, Item.content).where(Item.id.in_(sampled_in(study_id)))
    return any(True for _ in _same_as(session, study_id, [item], items))


def sampled_in(study_id: int) -> Select[int]:
    return select(SampledItem.item_id).join(Sample).where(Sample.study_id == study_id)


def _same_as(
    session: Session, study_id: int, known: list[Known], items: Select[int, dict[str, object]]
) -> Iterator[int]:
    """By id, so after an edit too. Or by text, whatever its case, spacing, sides or id.

    A written item is also the same as any item with one of its images: its text may be a rewording.
    """
    images = {image.hash for key, content in known if key is None for image in content.images}
    by_key, contexts = _with_keys(session, study_id, [key for key, _ in known]), defaultdict(list)
    for _, content in known:
        contexts[_judged(content)].append(_context(content))
    for item_id, stored in session.execute(items).all():
        content = Content.from_json(stored)
        shares_an_image = any(image.hash in images for image in content.images)
        # One run may show more columns as context than another.
        if (
            item_id in by_key
            or shares_an_image
            or any(
                own <= _context(content) or own >= _context(content)
                for own in contexts.get(_judged(content), ())
            )
        ):
            yield item_id


def _with_keys(session: Session, study_id: int, keys: list[str | None]) -> set[int]:
    """Filtered here, or SQLite goes through the study's items in place of the index of keys."""
    if not (given := [key for key in keys if key]):
        return set()
    found = select(DatasetItem.item_id, Dataset.study_id).join(Dataset)
    rows = session.execute(found.where(DatasetItem.key.in_(given)))
    return {item_id for item_id, its_study in rows if its_study == study_id}


def _judged(content: Content) -> tuple[str, ...]:
    return *_plain([content.as_transcript().text]), *sorted(_plain(content.responses))


def _context(content: Content) -> set[str]:
    return set(filter(None, _plain(content.context.values())))


def _plain(texts: Iterable[str]) -> Iterator[str]:
    return (searchable(" ".join(text.split())) for text in texts)
