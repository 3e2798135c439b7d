"""Sets a study's practice round up. It belongs to the study, so no run's settings hold it."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from blindcal.config.practice import MAX_PRACTICE_ITEMS, PracticeEntry
from blindcal.config.settings import Settings
from blindcal.db.base import ROW_LOCK
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.items.content import Content
from blindcal.items.record import ItemRecord
from blindcal.labelling.practice.models import PracticeItem
from blindcal.labelling.practice.rounds import PracticeRound, checked_answer
from blindcal.messages import message
from blindcal.runs.models import Run
from blindcal.runs.written_items import WrittenImages, written
from blindcal.sampling.practice import is_sampled, sampled_in, told_items
from blindcal.schemes.base import Scheme
from blindcal.studies.models import DatasetItem, Item, Study

TRIES_AT_A_PICK = 20

IN_ENTRY = message("practice_entry_refused", "Practice item {number}: {problem}")
NO_SUCH_ID = message("practice_id_unknown", "No item of the data has the id “{key}”.")
NO_SUCH_QUESTION = message(
    "practice_question_unknown", "No question is named “{name}”. The questions are {names:commas}."
)
OTHER_SHAPE = message(
    "practice_other_shape",
    "This item does not have the answers to compare that the questions need. Remove it.",
)
IMAGE_SAMPLED = message(
    "practice_image_sampled",
    "An item in a sample of the study has the same image, and people must label that item "
    "without knowing an answer. Use another image.",
)
SAMPLED = message(
    "practice_item_sampled",
    "This item is in a sample of the study, so people must label it without knowing an answer. "
    "Choose an item that is in no sample, or write a new one.",
)
REPEATED = message("practice_item_repeated", "It is the same item as an earlier one.")
TOO_MANY = message(
    "practice_too_long",
    "A practice round has at most {most} items. Remove one first.",
    most=MAX_PRACTICE_ITEMS,
)
NONE_LEFT = message(
    "practice_none_left",
    "Every item of the data is in a sample or in the practice round. Write a new item instead.",
)


@dataclass(frozen=True)
class WorkedItem:
    """A practice item that has been checked, and is not stored yet."""

    key: str | None
    content: Content
    answers: dict[str, Any]
    """By the name of the question."""
    explanation: str

    @property
    def identity(self) -> str:
        return identity_of(self.content)


def identity_of(content: Content) -> str:
    return digest(content.as_transcript().to_json())


def worked(
    settings: Settings, key: str | None, content: Content, answers: Mapping[str, Any], why: str
) -> WorkedItem:
    names = [scheme.name for scheme in settings.annotation_schemes]
    if unknown := [name for name in answers if name not in names]:
        raise InputError(NO_SUCH_QUESTION(name=unknown[0], names=names))
    content = as_asked(settings, content)
    checked = {s.name: checked_answer(s, answers.get(s.name), content) for s in settings.schemes}
    return WorkedItem(key, content, checked, why)


def as_asked(settings: Settings, content: Content) -> Content:
    """As a run with these questions would store it."""
    if len(content.responses) != len(settings.item_properties.response_keys):
        raise InputError(OTHER_SHAPE)
    items = [ItemRecord("", content, {})]
    for scheme in settings.annotation_schemes:
        items = scheme.prepared(items)
    return items[0].content


def read_entry(
    settings: Settings,
    entry: PracticeEntry,
    in_data: Callable[[str], Content | None],
    images: WrittenImages,
) -> WorkedItem:
    content = written(settings, entry.item or {}, images) if entry.id is None else in_data(entry.id)
    if content is None:
        raise InputError(NO_SUCH_ID(key=entry.id))
    return worked(settings, entry.id, content, entry.answers, entry.explanation)


def read_practice(
    settings: Settings, contents: Mapping[str, Content], images: WrittenImages
) -> list[WorkedItem]:
    found: dict[str, WorkedItem] = {}
    for number, entry in enumerate(settings.judge_calibration.human.practice or [], 1):
        try:
            item = read_entry(settings, entry, contents.get, images)
        except InputError as error:
            raise InputError(IN_ENTRY(number=number, problem=error.message)) from None
        if found.setdefault(item.identity, item) is not item:
            raise InputError(IN_ENTRY(number=number, problem=REPEATED))
    return list(found.values())


def content_in_data(session: Session, run: Run, key: str) -> Content | None:
    content = select(Item.content).join(DatasetItem).filter_by(dataset_id=run.dataset_id, key=key)
    stored = session.scalar(content) if "\x00" not in key else None
    return Content.from_json(stored) if stored else None


def pick_unsampled(session: Session, run: Run) -> str:
    """The id of a random item, so that those left for a larger sample are as typical as before."""
    rows = select(DatasetItem.key, Item.content).join(Item)
    rows = rows.where(DatasetItem.dataset_id == run.dataset_id)
    taken = [each.item_key for each in told_items(session, run.study_id) if each.item_key]
    rows = rows.where(Item.id.not_in(sampled_in(run.study_id)), DatasetItem.key.not_in(taken))
    # Shuffling all the items is slow, so it is the last resort.
    for some in (rows.where(DatasetItem.item_id.in_(_guessed_ids(session, run))), rows):
        shuffled = some.order_by(func.random()).limit(TRIES_AT_A_PICK)
        for key, stored in session.execute(shuffled).all():
            if not is_sampled(session, run.study_id, (key, Content.from_json(stored))):
                return key
    raise InputError(NONE_LEFT)


def _guessed_ids(session: Session, run: Run) -> list[int]:
    """Every item of the run is as likely as any other to be among them."""
    first, last = (
        session.scalars(
            select(end(DatasetItem.item_id)).where(DatasetItem.dataset_id == run.dataset_id)
        ).one()
        for end in (func.min, func.max)
    )
    return random.choices(range(first, last + 1), k=TRIES_AT_A_PICK)


def require_unsampled(session: Session, study_id: int, key: str | None, content: Content) -> None:
    if is_sampled(session, study_id, (key, content)):
        raise InputError(IMAGE_SAMPLED if key is None and content.images else SAMPLED)


def store_item(
    session: Session, study_id: int, schemes: Mapping[int, Scheme], item: WorkedItem
) -> PracticeItem:
    """An item that is there already gets these answers and this explanation."""
    session.get_one(Study, study_id, with_for_update=ROW_LOCK)  # no sample is drawn meanwhile
    row = session.scalar(select(PracticeItem).filter_by(study_id=study_id, identity=item.identity))
    require_unsampled(session, study_id, item.key, item.content)
    if row is None or row.is_removed:
        if len(PracticeRound(session, study_id, schemes).listed) >= MAX_PRACTICE_ITEMS:
            raise InputError(TOO_MANY)
        row = row or PracticeItem(study_id=study_id, identity=item.identity)
    row.item_key = item.key or row.item_key
    row.stored_content, row.explanation = item.content.to_json(), item.explanation
    row.answers = {str(at): item.answers[scheme.name] for at, scheme in schemes.items()}
    row.is_removed = False
    session.add(row)
    session.flush()
    return row


def follow_config(
    session: Session, study_id: int, schemes: Mapping[int, Scheme], items: Sequence[WorkedItem]
) -> None:
    """An unchanged entry is not applied again. So a restart undoes no edit made in the browser,
    and an old answer does not pass for the answer to a reworded question."""
    entries = {digest(each.identity, each.answers, each.explanation): each for each in items}
    earlier = select(PracticeItem).filter_by(study_id=study_id)
    applied = set()
    for row in session.scalars(earlier.where(PracticeItem.config_entry.is_not(None))).all():
        if row.config_entry in entries:
            applied.add(row.config_entry)
        else:
            row.is_removed, row.config_entry = True, None
    for number, (entry, item) in enumerate(entries.items(), 1):
        try:
            if entry not in applied:
                store_item(session, study_id, schemes, item).config_entry = entry
        except InputError as error:
            raise InputError(IN_ENTRY(number=number, problem=error.message)) from None


def remove_item(session: Session, study_id: int, practice_id: int) -> bool:
    listed = PracticeRound(session, study_id, {}).listed
    if row := next((each for each in listed if each.id == practice_id), None):
        row.is_removed = True
    return row is not None


def entry_of(session: Session, run: Run, item: PracticeItem) -> PracticeEntry:
    """It has only the answers to the run's wording of the questions."""
    answers = {scheme.name: item.answer_to(at) for at, scheme in run.schemes.items()}
    given = {name: answer for name, answer in answers.items() if answer is not None}
    content, properties = item.content, run.settings.item_properties
    if item.item_key and content_in_data(session, run, item.item_key) == content:
        return PracticeEntry(id=item.item_key, answers=given, explanation=item.explanation)
    cells = properties.cells_of(content)
    return PracticeEntry(item=cells, answers=given, explanation=item.explanation)


def settings_with_practice(session: Session, run: Run) -> Settings:
    """For a config to download."""
    items = PracticeRound(session, run.study_id, run.schemes).items
    entries = [(entry_of(session, run, each), each.content.images) for each in items]
    # A config holds no image files, so an item with images is named by its id or left out.
    return run.settings.with_practice([e for e, images in entries if e.id or not images] or None)
