"""A draft's first item and its questions, as far as they have been typed."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from flask import url_for
from markupsafe import Markup
from pydantic import ValidationError

from blindcal.config.item_properties import FORMATS, ItemProperties
from blindcal.errors import InputError
from blindcal.files.table import Row, Table, as_text
from blindcal.formats.images.reader import ImageReader, Origin
from blindcal.formats.images.sources import ImageSource, open_sources
from blindcal.formats.items import content_of
from blindcal.items.content import Content
from blindcal.items.formats import Formats
from blindcal.items.images import Image, ReadImage, split_at_images
from blindcal.labelling.cards import preview_card
from blindcal.messages import message
from blindcal.runs.creation.kept_inputs import stored_image
from blindcal.runs.services import Services
from blindcal.schemes.base import Scheme
from blindcal.web.wizard.document import Document, get
from blindcal.web.wizard.image_uploads import IMAGES
from blindcal.web.wizard.steps.base import Step
from blindcal.web.wizard.steps.questions import type_of
from blindcal.web.wizard.uploads import ITEMS
from blindcal.web.wizard.wording import PROPERTIES

NOT_TYPED_YET = (
    message("preview_first_label", "Your first label"),
    message("preview_second_label", "Your second label"),
)
AN_IMAGE = message("preview_image", "[image, {width} × {height}]")


class FirstItem(NamedTuple):
    content: Content
    formats: Formats
    read_image: ReadImage


def first_item(document: Document, tops: list[Table], services: Services) -> FirstItem | None:
    """The first row that has a text. Only the columns that people will see are read."""
    chosen = get(document, PROPERTIES, {})
    if not tops or not (text_column := tops[0].column(chosen.get("text_key", "text"))):
        return None
    table = tops[0]
    answers = chosen.get("response_keys", [])
    # Unchecked, so that the preview stays while the columns are being chosen.
    properties = ItemProperties.model_construct(
        text_key=chosen.get("text_key", "text"),
        context_keys=list(filter(table.column, chosen.get("context_keys", []))),
        response_keys=answers if len(answers) == 2 else [],
        formats={key: each for key, each in chosen.get("formats", {}).items() if each in FORMATS},
    )

    def cell(row: Row, column: str | None) -> str:
        return as_text(row.cells.get(column or ""))

    row = next((row for row in table.rows if cell(row, text_column).strip()), next(table.rows))
    cells = {key: cell(row, table.column(key)) for key in properties.shown_keys}
    reader = _image_reader(document, properties, services)
    cells, images, _ = reader.in_row(cells, Origin(0, table.name, table.place, row.line))
    content = content_of(cells, properties, images)
    return FirstItem(content, properties.part_formats, reader.read_image)


def _image_reader(
    document: Document, properties: ItemProperties, services: Services
) -> ImageReader:
    sources: list[ImageSource] = []
    with suppress(InputError):  # the step says what is wrong with a zip
        stored = partial(stored_image, services.database)
        files = ITEMS.paths(document), IMAGES.paths(document)
        sources = open_sources(services.files.folder, *files, stored)
    has_spans = any(type_of(row).quotes_text for row in document["annotation_schemes"])
    return ImageReader(properties, sources, has_spans=has_spans)


def with_images_described(prompt: str, content: Content) -> str:
    """A judge gets the image itself, so its hash would mislead."""
    return "".join(
        part if isinstance(part, str) else str(AN_IMAGE(width=part.width, height=part.height))
        for part in split_at_images(prompt, content.images)
    )


def item_card(draft_id: int, step: Step) -> Markup | None:
    def address(image: Image) -> str:
        return url_for("wizard.image", draft_id=draft_id, hash=image.hash)

    if item := first_item(step.document, step.tops, step.services):
        return preview_card(item.content, schemes_so_far(step.document), item.formats, address)
    return None


def schemes_so_far(document: Document) -> list[Scheme]:
    return list(filter(None, map(_so_far, document["annotation_schemes"])))


def _so_far(row: Document) -> Scheme | None:
    """Half-typed settings give way, so that the preview never blanks while someone types."""
    named = row | {"name": str(row.get("name") or "").strip() or "label"}
    bare = {key: named[key] for key in ("annotation_type", "name", "description") if key in named}
    labels = row.get("labels") or []
    stand_ins = [{"name": str(name)} for name in NOT_TYPED_YET]
    for tried in (
        named,
        bare | {"labels": labels},
        bare,
        bare | {"labels": [*labels, stand_ins[1]]},
        bare | {"labels": stand_ins},
    ):
        with suppress(ValidationError):
            return type_of(row).model_validate(tried)
    return None
