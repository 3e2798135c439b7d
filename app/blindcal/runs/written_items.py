"""A practice item that is not in the data. Its images pass the same checks as the data's."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Text, cast, select
from sqlalchemy.orm import Session

from blindcal.config.settings import Settings
from blindcal.db.base import insert_new
from blindcal.errors import InputError
from blindcal.files.limits import ITEM_LENGTH
from blindcal.files.table import as_text
from blindcal.formats.images.cells import ImagePlace, with_references
from blindcal.formats.images.checking import checked
from blindcal.formats.images.reader import SHOWN_LENGTH, ImageReader
from blindcal.formats.items import content_of
from blindcal.items.content import Content, conversation
from blindcal.items.images import REFERENCE, Image
from blindcal.items.parts import parse
from blindcal.messages import message
from blindcal.runs.models import Run
from blindcal.studies.images import has_images
from blindcal.studies.models import DatasetItem, Item, StoredImage

ITEMS_LOOKED_AT = 500

THIS_ITEM = message("this_practice_item", "The practice item")
NO_TEXT = message("practice_without_text", "The item needs a text or an image in “{column}”.")
NOT_SHOWN = message(
    "practice_column_unknown", "“{column}” is not a shown column. Use {columns:commas}."
)
BAD_IMAGE = message("practice_image_refused", "The image in “{column}” cannot be used. {problem}")
NOT_FOUND = message(
    "practice_image_not_found",
    "“{source}” was not found. Upload the image, or give it as a data address. In a config, you "
    "can also give its path.",
)


@dataclass
class WrittenImages:
    """Finds the images that written items name, and holds their files until they are stored."""

    reader: ImageReader
    stored: Callable[[str], bytes | None] = lambda _hash: None
    files: dict[Image, bytes] = field(default_factory=dict)

    @classmethod
    def of_study(cls, session: Session, run: Run) -> "WrittenImages":
        """It reads no path on the server."""
        own = select(StoredImage.data).filter_by(study_id=run.study_id)
        reader = ImageReader(run.settings.item_properties, [])
        return cls(reader, lambda hash: session.scalar(own.filter_by(hash=hash)))

    def add(self, data: bytes) -> Image:
        self.files[image := checked(data)] = data
        return image

    def find(self, source: str) -> Image | None:
        """By its reference, its path or its data address."""
        if REFERENCE.fullmatch(source):
            known = next((each for each in self.files if each.reference == source), None)
            data = None if known else self.stored(source.removeprefix("image:"))
            return self.add(data) if data else known
        if image := self.reader.image_named(source):
            self.files[image] = self.reader.read_image(image.hash)
        return image


def written(settings: Settings, cells: Mapping[str, Any], images: WrittenImages) -> Content:
    properties = settings.item_properties
    if unknown := [column for column in cells if column not in properties.shown_keys]:
        raise InputError(NOT_SHOWN(column=unknown[0], columns=properties.shown_keys))
    texts = {column: as_text(cells.get(column)) for column in properties.shown_keys}
    found: list[Image] = []
    for column, text in texts.items():
        if properties.format_of(column) not in ("text", "code"):
            try:
                texts[column] = _with_references(settings, column, text, images)
                found += [_required(images, each) for each in REFERENCE.findall(texts[column])]
            except InputError as error:
                raise InputError(BAD_IMAGE(column=column, problem=error.message)) from None
    ITEM_LENGTH.check(THIS_ITEM, sum(map(len, texts.values())))
    for column in properties.response_keys or [properties.text_key]:
        if not texts[column].strip():
            raise InputError(NO_TEXT(column=column))
    return content_of(texts, properties, tuple(dict.fromkeys(found)))


def _with_references(settings: Settings, column: str, text: str, images: WrittenImages) -> str:
    def replace(source: str, place: ImagePlace) -> str | None:
        image = images.find(source) if place is ImagePlace.MARKDOWN else _required(images, source)
        return image.reference if image else None

    properties = settings.item_properties
    has_spans = column == properties.text_key and any(s.quotes_text for s in settings.schemes)
    is_image = properties.format_of(column) == "image"
    return with_references(text, replace, is_image=is_image, in_markdown=not has_spans)


def _required(images: WrittenImages, source: str) -> Image:
    if image := images.find(source):
        return image
    raise InputError(NOT_FOUND(source=source[:SHOWN_LENGTH]))


def with_uploads(column: str, text: str, uploads: Sequence[bytes], images: WrittenImages) -> str:
    """They follow the text. In a chat, they belong to the user's last turn."""
    try:
        references = [images.add(data).reference for data in uploads]
    except InputError as error:
        raise InputError(BAD_IMAGE(column=column, problem=error.message)) from None
    if not references:
        return text
    if not text.strip():
        return references[0] if len(references) == 1 else json.dumps(references)
    if conversation(text):
        turns = json.loads(text)
        turn = next((each for each in turns[::-1] if each["role"] == "user"), turns[-1])
        said = turn["content"]
        parts = said if isinstance(said, list) else [{"type": "text", "text": as_text(said)}]
        turn["content"] = parts + [{"type": "image", "image": each} for each in references]
        return json.dumps(turns, ensure_ascii=False)
    return "\n\n".join([text, *(f"![]({each})" for each in references)])


def image_columns(session: Session, run: Run) -> dict[str, bool]:
    """The columns that hold images in the run's data, and whether each holds text as well."""
    properties = run.settings.item_properties
    rows = select(Item.content).join(DatasetItem).filter_by(dataset_id=run.dataset_id)
    rows = rows.where(cast(Item.content, Text).contains("image:")).limit(ITEMS_LOOKED_AT)
    stored = session.scalars(rows).all() if has_images(session, run.study_id) else []
    parts = [
        (column, parse(cell, properties.format_of(column), content.images))
        for content in map(Content.from_json, stored)
        for column, cell in properties.cells_of(content).items()
        if cell.strip()
    ]
    columns = {column for column, part in parts if part.images}
    columns |= {each for each in properties.shown_keys if properties.format_of(each) == "image"}
    if columns.intersection(properties.response_keys):
        columns.update(properties.response_keys)
    with_text = {column for column, part in parts if part.format != "image"}
    return {column: column in with_text for column in columns}


def store_files(session: Session, run: Run, files: Mapping[Image, bytes]) -> None:
    owner = {"study_id": run.study_id, "dataset_id": run.dataset_id}
    for image, data in files.items():
        row = owner | {"hash": image.hash, "media_type": image.media_type, "data": data}
        insert_new(session, StoredImage, [row])
