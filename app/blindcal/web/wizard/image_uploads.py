"""A draft's zips of images. A zip may hold the file of items too."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePath

from werkzeug.datastructures import FileStorage

from blindcal.errors import InputError
from blindcal.files.archives import ImageZip
from blindcal.files.limits import MAX_FILE_BYTES, UNPACKED_MEGABYTES
from blindcal.files.reading import SUFFIXES
from blindcal.files.store import FileStore
from blindcal.files.table import Table, as_text
from blindcal.formats.images.cells import (
    ENDS_AS_ACCEPTED,
    is_image_name,
    is_local_image,
    names_an_image,
)
from blindcal.formats.images.replacing import named_paths, replaces
from blindcal.formats.images.sources import INDEX, ZippedImages, count_stored
from blindcal.formats.recognising import read_items_file
from blindcal.messages import Message, message, plural
from blindcal.web.wizard.document import Document, get, put
from blindcal.web.wizard.guesses import GIVES_AWAY
from blindcal.web.wizard.uploads import ITEMS, LIKELY_COLUMNS, FileList
from blindcal.web.wizard.wording import PROPERTIES

USUAL_NAMES = ("items", "data", "metadata")

IN_A_ZIP = plural("images_in_zip", "{count:,} image", "{count:,} images")
OF_A_RUN = plural(
    "images_of_earlier_run",
    "{count:,} image, stored by an earlier run",
    "{count:,} images, stored by an earlier run",
)
NO_IMAGES = message("zip_without_images", "{name} holds no image. Choose a zip of image files.")
WHICH_TABLE = message(
    "zip_with_several_tables",
    "{name} holds several tables: {tables:commas}. Its images are kept. Upload the file of items "
    "by itself.",
)


@dataclass(frozen=True)
class ZipList(FileList):
    @property
    def accept(self) -> str:
        return ".zip"

    def add(self, document: Document, upload: FileStorage, store: FileStore) -> None:
        """In place of an earlier one of the same name or images, unless it brings further items."""
        kept = store.keep(upload.stream, upload.filename or "")
        archive, known = ImageZip(store.folder / kept), _names(ITEMS.paths(document))
        tables = _tables_in(archive, known)
        if not (tables or any(map(is_image_name, archive.files))):
            raise InputError(NO_IMAGES(name=archive.name))
        if len(tables) == 1 and not self._only_completes(document, kept, tables[0], store.folder):
            ITEMS.add(document, _unpacked(archive, tables[0]), store)
        has_new_items = bool(known) and _names(ITEMS.paths(document)) != known
        others = self.paths(document)
        if not has_new_items:
            others = [path for path in others if _name(path) != archive.name]
            replaced = _replaced_by(kept, others, document, store.folder)
            others = [path for path in others if path not in replaced]
        put(document, self.at, list(dict.fromkeys([*others, kept])))
        if len(tables) > 1 and not known:
            raise InputError(WHICH_TABLE(name=archive.name, tables=tables[:5]))

    def _only_completes(self, document: Document, kept: str, table: str, folder: Path) -> bool:
        """Whether the zip is the one that the uploaded items wait for, whatever table it holds."""
        files = ITEMS.paths(document)
        if PurePath(table).name in _names(files):
            return False  # a corrected copy of that file
        zips = self.paths(document)
        # Two batches may reuse their images' names, and so may a zip after a run.
        if any(_name(path) != _name(kept) or path.endswith(INDEX) for path in zips):
            return False
        try:
            if any(_holds_items(folder / path, files) for path in zips):
                return False
            new, named = ZippedImages(folder / kept, files), _named(document, folder)
        except InputError:
            return False
        return any(new.has(path, file) for file, paths in enumerate(named) for path in paths)

    def listed(self, document: Document, store: FileStore) -> list[tuple[str, str, Message]]:
        """The path, name and size of each."""
        return [(path, _name(path), _size(store.folder / path)) for path in self.paths(document)]


IMAGES = ZipList(
    ("image_files",),
    message("field_image_files", "Zip of images"),
    message(
        "hint_image_files",
        "The PNG, JPEG, WebP or GIF files that the items name. People and judges see no file name.",
    ),
)


def is_zip(upload: FileStorage) -> bool:
    return (upload.filename or "").lower().endswith(".zip")


def show_image_columns(document: Document, top: Table) -> None:
    """Shows the column of images, unless a shown column has some already."""
    has_zip = bool(IMAGES.paths(document))

    def has_images(column: str) -> bool:
        cells = [as_text(row.cells.get(top.column(column) or "")) for row in top.rows]
        if has_zip:
            return any(map(names_an_image, cells))
        # Without a zip, a web address or a stray file name is no reason to show a column.
        return 2 * sum(map(is_local_image, cells)) >= max(sum(map(bool, cells)), 1)

    chosen = get(document, PROPERTIES, {})
    context, text = chosen.get("context_keys", []), chosen.get("text_key", "text")
    if any(map(has_images, [text, *context, *chosen.get("response_keys", [])])):
        return
    safe = [each for each in top.columns if has_zip or not GIVES_AWAY.search(each.lower())]
    found = list(filter(has_images, safe))
    # Of several, one may be the reference that gives the answer away.
    if len(found) == 1 and top.column(text):
        put(document, (*PROPERTIES, "context_keys"), [*context, *found])
    elif len(found) == 1:
        put(document, (*PROPERTIES, "text_key"), found[0])


def _replaced_by(kept: str, earlier: list[str], document: Document, folder: Path) -> list[str]:
    if not (zips := [path for path in earlier if not path.endswith(INDEX)]):
        return []
    files = ITEMS.paths(document)
    try:
        named, new = _named(document, folder), ZippedImages(folder / kept, files)
        return [path for path in zips if replaces(new, ZippedImages(folder / path, files), named)]
    except InputError:
        return []  # the step says what is wrong with the file


def _named(document: Document, folder: Path) -> list[set[str]]:
    """The images' paths in each file of items."""
    files, encoding = ITEMS.paths(document), document.get("encoding")
    return [named_paths(read_items_file(folder / each, LIKELY_COLUMNS, encoding)) for each in files]


def _holds_items(archive: Path, files: list[str]) -> bool:
    return bool(_names(list(ImageZip(archive).files)) & _names(files))


def _name(path: str) -> str:
    return PurePath(path).name.removesuffix(INDEX)


def _names(paths: list[str]) -> set[str]:
    return {PurePath(path).name for path in paths}


def _tables_in(archive: ImageZip, known: set[str]) -> list[str]:
    """Those that may be the file of items. A text file is more likely a caption or a readme."""
    tables = [
        name for name in archive.files if PurePath(name).suffix.lower() in set(SUFFIXES) - {".txt"}
    ]
    return (
        [name for name in tables if PurePath(name).name in known]
        or [name for name in tables if PurePath(name).stem.lower() in USUAL_NAMES]
        or tables
    )


def _unpacked(archive: ImageZip, name: str) -> FileStorage:
    entry = archive.files[name]
    UNPACKED_MEGABYTES.check(name, entry.file_size >> 20)
    return FileStorage(io.BytesIO(archive.read(entry, MAX_FILE_BYTES + 2**20)), PurePath(name).name)


@lru_cache(maxsize=64)
def _size(path: Path) -> Message:
    if path.name.endswith(INDEX):
        return OF_A_RUN(count=count_stored(path))
    return IN_A_ZIP(count=sum(bool(ENDS_AS_ACCEPTED.search(name)) for name in ImageZip(path).files))
