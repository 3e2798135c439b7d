"""Replaces each image that an item names with its reference, so that no file name is shown."""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from blindcal.config.item_properties import ItemProperties
from blindcal.errors import InputError, listing
from blindcal.files.table import EMPTY_CELLS
from blindcal.formats.images.cells import (
    BASE64,
    WEB_ADDRESS,
    ImagePlace,
    is_source,
    with_references,
)
from blindcal.formats.images.checking import DAMAGED, IS_SVG, checked_once
from blindcal.formats.images.sources import (
    Closeness,
    Found,
    ImageSource,
    ZippedImages,
    paths_meant_by,
)
from blindcal.items.images import Image
from blindcal.messages import Message, message, plural

SHOWN_LENGTH = 100

REFUSED = message(
    "images_refused",
    "Some images cannot be used. Nothing was imported. Fix them, or set the column's format to "
    "text if it holds no images.",
)
OF_ITEM = message("image_of_item", "{where}, item {key}, column {column}, “{source}”: {problem}")
OF_ROW = message("image_of_row", "{where}, column {column}, “{source}”: {problem}")
MISSING = message(
    "image_missing", "No such file was found. Correct the path, or add a zip that holds the file."
)
ON_THE_WEB = message(
    "image_on_the_web", "Blindcal fetches no web address. Download the image, and give its path."
)
NO_IMAGE = message("image_not_in_cell", "The cell holds no image. Give a path or a data address.")
UNUSED = message(
    "images_unused",
    "No column that is shown names an image in {name}, so people and judges will get none of its "
    "images. Show the column that names them.",
)
TAKEN_ELSEWHERE = message(
    "images_taken_elsewhere",
    "No image is taken from {name}, because {other} has files of the same names. Remove the one "
    "that you do not need.",
)
IN_SEVERAL = message(
    "image_in_several_zips",
    "{names:and} hold different files of this name. Remove a zip, or rename the files in one.",
)
CHANGED = message(
    "image_changed", "The image “{source}” changed while it was being read. Try again."
)
STAYS_TEXT = plural(
    "image_names_stay_text",
    "{count:,} cell of the column {column} names an image that was not found: “{source}”. People "
    "and judges will get the name as text. To show the image, correct the path or add a zip that "
    "holds it. Otherwise, set the column's format to text.",
    "{count:,} cells of the column {column} name images that were not found, such as “{source}”. "
    "People and judges will get the names as text. To show the images, correct the paths or add a "
    "zip that holds them. Otherwise, set the column's format to text.",
)
ADDRESSES_STAY_TEXT = message(
    "image_addresses_stay_text",
    "The column {column} holds web addresses of images, such as “{source}”. Blindcal fetches no "
    "web address, so people and judges get them as text. Download the images and give their "
    "paths, or set the column's format to text.",
)
DATA_ADDRESS_IN = message("image_as_data_address", "data address in {where}")


class ImagesRefused(InputError):
    """The items could still be read as text."""


class Origin(NamedTuple):
    """The row that is being read."""

    file: int
    file_name: str
    place: Message
    line: int
    key: str = ""

    @property
    def where(self) -> Message:
        return self.place(name=self.file_name, number=self.line)

    def problem(self, column: str, source: str, problem: Message) -> Message:
        shown = source[:30] + "…" if _is_inline(source) else source[:SHOWN_LENGTH]
        about = {"where": self.where, "column": column, "source": shown, "problem": problem}
        return OF_ITEM(key=self.key[:SHOWN_LENGTH], **about) if self.key else OF_ROW(**about)


class ImagesOfRow(NamedTuple):
    cells: dict[str, str]
    images: tuple[Image, ...]
    names: dict[str, str]
    """By reference, what the user's file said."""


@dataclass
class _ColumnTally:
    """Whether a name that leads to no file is a fault depends on the rest of its column."""

    cells: Counter[str] = field(default_factory=Counter)
    absent: list[tuple[Origin, str, str]] = field(default_factory=list)
    address: Message | None = None
    """About the first web address that does not end as the name of an image does."""

    @property
    def holds_images(self) -> bool:
        return self.cells["found"] > 0 and self.cells["named"] * 2 >= self.cells["filled"]


class ImageReader:
    def __init__(
        self, properties: ItemProperties, sources: Sequence[ImageSource], *, has_spans: bool = False
    ) -> None:
        self.properties, self.sources, self.has_spans = properties, sources, has_spans
        self._files: dict[str, tuple[str, Callable[[], bytes]]] = {}
        self.warnings: list[Message] = []
        self._problems: list[Message] = []
        self._tallies: dict[str, _ColumnTally] = {}
        # The two answers of a pair are read alike.
        self._formats = dict.fromkeys(properties.response_keys, properties.part_formats.responses)
        self._formats = {**properties.formats, **self._formats}

    @property
    def has_problems(self) -> bool:
        return bool(self._problems)

    def read_image(self, hash: str) -> bytes:
        source, read = self._files[hash]
        if hashlib.sha256(data := read()).hexdigest() != hash:
            raise InputError(CHANGED(source=source))
        return data

    def image_named(self, source: str) -> Image | None:
        """As the first file of items would name it."""
        return self._image(source, 0)

    def in_row(self, cells: dict[str, str], origin: Origin) -> ImagesOfRow:
        found: dict[Image, str] = {}
        changed = {key: self._in_cell(key, cell, origin, found) for key, cell in cells.items()}
        names = {image.reference: name for image, name in found.items()}
        return ImagesOfRow(changed, tuple(found), names)

    def finish(self) -> None:
        """Refuses all that is wrong at once."""
        problems = list(self._problems)
        problems += [t.address for t in self._tallies.values() if t.address and t.holds_images]
        for tally in (each for each in self._tallies.values() if each.absent):
            if tally.holds_images:
                problems += [
                    origin.problem(column, source, _why_absent(source))
                    for origin, column, source in tally.absent
                ]
                continue
            _, column, source = tally.absent[0]
            about = {"column": column, "source": source[:SHOWN_LENGTH]}
            self.warnings.append(
                ADDRESSES_STAY_TEXT(**about)
                if WEB_ADDRESS.match(source)
                else STAYS_TEXT(
                    count=len({(at.file, at.line, key) for at, key, _ in tally.absent}), **about
                )
            )
        if not self.warnings:
            zips = [each for each in self.sources if isinstance(each, ZippedImages)]
            self.warnings += [self._why_unused(each) for each in zips if not any(each.used)]
        if problems:
            raise ImagesRefused(listing(REFUSED, problems).message)

    def _why_unused(self, unused: ZippedImages) -> Message:
        for other in self.sources:
            if any(
                unused.has(path, file) for file, paths in enumerate(other.used) for path in paths
            ):
                return TAKEN_ELSEWHERE(name=unused.name, other=other.name)
        return UNUSED(name=unused.name)

    def _in_cell(self, column: str, cell: str, origin: Origin, found: dict[Image, str]) -> str:
        given = self._formats.get(column)
        is_empty = given == "image" and cell.strip().lower() in {"", *EMPTY_CELLS}
        if is_empty or given in ("text", "code"):
            return cell
        group = (
            self.properties.response_keys[0] if column in self.properties.response_keys else column
        )
        tally = self._tallies.get(group) or self._tallies.setdefault(group, _ColumnTally())
        tally.cells["filled"] += bool(cell)

        def replace(source: str, place: ImagePlace) -> str | None:
            is_by_shape = place is ImagePlace.CELL and given != "image"
            try:
                image = self._image(source, origin.file)
            except InputError as error:
                self._problems.append(origin.problem(column, source, error.message))
                return None
            if is_by_shape:
                tally.cells.update(named=1, found=bool(image))
            if image:
                name = str(DATA_ADDRESS_IN(where=origin.where)) if _is_inline(source) else source
                found.setdefault(image, name)
            elif is_by_shape:
                tally.absent.append((origin, column, source))
            elif place is not ImagePlace.MARKDOWN:
                self._problems.append(origin.problem(column, source, _why_absent(source)))
            return image and image.reference

        # A span counts the characters of the text as the user's file has it.
        in_markdown = not (self.has_spans and column == self.properties.text_key)
        if not tally.address and WEB_ADDRESS.match(cell) and not (given or is_source(cell)):
            tally.address = origin.problem(column, cell, ON_THE_WEB)
        known = len(self._problems)
        changed = with_references(cell, replace, is_image=given == "image", in_markdown=in_markdown)
        if given == "image" and changed == cell and len(self._problems) == known:
            self._problems.append(origin.problem(column, cell, NO_IMAGE))
        return changed

    def _image(self, source: str, file: int) -> Image | None:
        if _is_inline(source):
            return self._taken(Found(partial(decoded, source)), source[:30])
        if WEB_ADDRESS.match(source):
            return None
        for path in paths_meant_by(source):
            if image := self._at(path, file):
                return image
        return None

    def _at(self, path: str, file: int) -> Image | None:
        for source in self.sources:
            if image := source.used[file].get(path):
                return image
        for closeness in Closeness:
            near = [each for each in self.sources if each.closeness(file) is closeness]
            images = {
                each: self._taken(found, path) for each in near if (found := each.find(path, file))
            }
            if len(set(images.values())) > 1:
                raise InputError(IN_SEVERAL(names=[each.name for each in images]))
            for source, image in images.items():
                return source.used[file].setdefault(path, image)
        return None

    def _taken(self, found: Found, source: str) -> Image:
        image = found.image or checked_once(found.key, found.read)
        self._files.setdefault(image.hash, (source, found.read))
        return image


def _is_inline(source: str) -> bool:
    return source[:5].lower() == "data:" or bool(BASE64.match(source))


def _why_absent(source: str) -> Message:
    return ON_THE_WEB if WEB_ADDRESS.match(source) else MISSING


def decoded(source: str) -> bytes:
    kind, _, data = source.partition(",") if source[:5].lower() == "data:" else ("", "", source)
    if "svg" in kind.lower():
        raise InputError(IS_SVG)
    try:
        # This reads both alphabets, and passes over line breaks and padding that is too long.
        return base64.urlsafe_b64decode(unquote(data) + "==")
    except ValueError:
        raise InputError(DAMAGED) from None
