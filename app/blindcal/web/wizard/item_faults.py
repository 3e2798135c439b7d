"""What is wrong with a draft's rows, counted, so that the page can offer a way out."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from blindcal.config.item_properties import ItemProperties
from blindcal.errors import InputError
from blindcal.files.store import FileStore
from blindcal.files.table import Table, as_text
from blindcal.formats.images.reader import ImageReader, ImagesRefused
from blindcal.formats.images.sources import open_sources
from blindcal.formats.items import read_items
from blindcal.formats.recognising import read_items_file
from blindcal.messages import Message, message, plural, sentences
from blindcal.web.wizard.document import Document
from blindcal.web.wizard.image_uploads import IMAGES
from blindcal.web.wizard.uploads import ITEMS

EMPTY_TEXTS = plural(
    "form_empty_texts",
    "{count:,} of {total:,} rows has no text ({where}).",
    "{count:,} of {total:,} rows have no text. The first is {where}.",
)
REPEATED_IDS = plural(
    "form_repeated_ids",
    "{count:,} row repeats the id of an earlier row: “{key}”.",
    "{count:,} rows repeat the id of an earlier row, such as “{key}”.",
)
EMPTY_IDS = plural("form_empty_ids", "{count:,} row has no id.", "{count:,} rows have no id.")
OTHER_IDS = message("form_other_ids", "Choose another column, or let Blindcal make the ids.")


class ItemFaults(NamedTuple):
    texts: Message | None = None
    ids: Message | None = None
    other: Message | None = None
    images: Message | None = None
    image_warnings: tuple[Message, ...] = ()


class DraftFiles(NamedTuple):
    """All that reading a draft's items depends on, but for the choice of columns."""

    folder: Path
    data_files: tuple[str, ...]
    image_files: tuple[str, ...]
    encoding: str | None
    has_spans: bool

    @classmethod
    def of(cls, document: Document, store: FileStore) -> Self:
        paths = tuple(ITEMS.paths(document)), tuple(IMAGES.paths(document))
        types = [question.get("annotation_type") for question in document["annotation_schemes"]]
        return cls(store.folder, *paths, document.get("encoding"), "span" in types)

    def image_reader(self, properties: ItemProperties) -> ImageReader:
        sources = open_sources(self.folder, self.data_files, self.image_files)
        return ImageReader(properties, sources, has_spans=self.has_spans)


@lru_cache(maxsize=64)
def item_faults(files: DraftFiles, as_json: str) -> ItemFaults:
    """`as_json` is the item properties. Each save asks again, and the files may be large."""
    properties = ItemProperties.model_validate_json(as_json)
    expected = [properties.id_key, *properties.shown_keys]
    try:
        tables = [
            read_items_file(files.folder / name, expected, files.encoding)
            for name in files.data_files
        ]
        if any(faults := _counted(tables, properties)):
            return faults
        read_items(tables, properties, images=(images := files.image_reader(properties)))
    except ImagesRefused as error:
        return ItemFaults(images=error.message)
    except InputError as error:
        return ItemFaults(other=error.message)
    return ItemFaults(image_warnings=tuple(images.warnings))


def _counted(tables: list[Table], properties: ItemProperties) -> ItemFaults:
    ids, empty, first_empty = Counter[str](), 0, None
    for table in tables:
        id_column, (text_column,) = (
            table.column(properties.id_key),
            table.require(properties.text_key),
        )
        for row in table.rows:
            if not as_text(row.cells.get(text_column)).strip():
                empty, first_empty = empty + 1, first_empty or table.where(row)
                if properties.skip_empty:
                    continue
            if id_column:
                ids[as_text(row.cells.get(id_column)).strip()] += 1
    texts = None
    if empty and properties.skip_empty is None:
        total = sum(len(table.lines) for table in tables)
        texts = EMPTY_TEXTS(count=empty, total=total, where=first_empty)
    if missing := ids.pop("", 0):
        return ItemFaults(texts, sentences(EMPTY_IDS(count=missing), OTHER_IDS))
    if repeats := ids.total() - len(ids):
        repeated = REPEATED_IDS(count=repeats, key=ids.most_common(1)[0][0][:60])
        return ItemFaults(texts, sentences(repeated, OTHER_IDS))
    return ItemFaults(texts)
