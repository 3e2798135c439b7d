"""Where the images that items name by path are looked for."""

import json
import os
import posixpath
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple
from urllib.parse import unquote

from blindcal.errors import InputError, reading_from
from blindcal.files.archives import ImageZip, is_link, leaves_its_folder, plain_path
from blindcal.files.store import is_kept
from blindcal.formats.images.checking import MAX_IMAGE_BYTES
from blindcal.items.images import Image, ReadImage
from blindcal.messages import message

INDEX = ".stored"
"""Ends the name of the list that a run keeps in place of a zip or a folder."""
FOLDER = "images"

OUTSIDE_FOLDER = message(
    "image_outside_folder", "It is outside the config's folder. Copy it into that folder."
)
OUTSIDE_ZIP = message(
    "image_outside_zip", "It leads outside the zip. Put the file itself in the zip."
)
IN_TWO_PLACES = message(
    "image_in_two_places",
    "One file of this name is beside the config, and another is beside the file of items. "
    "Rename one of them.",
)
NO_LONGER_STORED = message(
    "image_no_longer_stored",
    "The images were deleted with their study. Upload them again.",
)


class Found(NamedTuple):
    read: Callable[[], bytes]
    image: Image | None = None
    """If it was checked when it was stored."""
    key: Hashable = None
    """Stands for these bytes, if they can never change."""


class Closeness(Enum):
    """Of a source to a file of items, in the order of the search. Two batches may reuse a name."""

    HOLDS_THE_ITEMS = auto()
    USUAL = auto()
    OF_OTHER_ITEMS = auto()
    FOLDER = auto()


class ImageSource:
    def __init__(self, name: str, data_files: Sequence[str]) -> None:
        self.name, self.data_files = name, data_files
        self.used: list[dict[str, Image]] = [{} for _ in data_files]
        """For each file of items, by the path as that file writes it."""

    def find(self, path: str, file: int) -> Found | None:
        """`file` is the position of the file of items that names the path."""
        raise NotImplementedError

    def closeness(self, file: int) -> Closeness:
        return Closeness.FOLDER

    def index(self, kept_data_files: Sequence[str]) -> bytes:
        """What `StoredImages` reads. It holds the hashes, so an edited image gives a new run."""
        return json.dumps(
            list(zip(kept_data_files, self.used, strict=True)), sort_keys=True
        ).encode()


class FolderImages(ImageSource):
    def __init__(self, folder: Path, data_files: Sequence[str]) -> None:
        super().__init__(FOLDER, data_files)
        self.folder = folder.resolve()

    def find(self, path: str, file: int) -> Found | None:
        if is_kept(self.data_files[file]):
            return None  # an upload must not reach the server's disk, or other studies' files
        bases = (self.folder, (self.folder / self.data_files[file]).parent)
        found = {each for base in bases if (each := _file_at(base, path))}
        inside = [each for each in found if each.is_relative_to(self.folder)]
        if len(inside) > 1:
            raise InputError(IN_TWO_PLACES)
        if found and not inside:
            raise InputError(OUTSIDE_FOLDER)
        return Found(partial(_read, inside[0])) if inside else None


class ZippedImages(ImageSource):
    def __init__(self, path: Path, data_files: Sequence[str]) -> None:
        super().__init__(path.name, data_files)
        self.archive = ImageZip(path)
        # A kept file's path holds its hash.
        self._kept_at = path if is_kept(f"{path.parent.name}/{path.name}") else None
        names = [name for name in self.archive.files if not leaves_its_folder(name)]
        shared = posixpath.commonpath([posixpath.dirname(name) for name in names] or [""])
        steps = shared.split("/")
        self._wrapping = ["/".join(steps[:end]) for end in range(len(steps) + 1)]
        self._beside_items = [
            [posixpath.dirname(name) for name in names if posixpath.basename(name) == own]
            for own in (plain_path(PurePath(each).name) for each in data_files)
        ]

    def closeness(self, file: int) -> Closeness:
        if self._beside_items[file]:
            return Closeness.HOLDS_THE_ITEMS
        return Closeness.OF_OTHER_ITEMS if any(self._beside_items) else Closeness.USUAL

    def find(self, path: str, file: int) -> Found | None:
        bases = [*self._beside_items[file], *self._wrapping]
        # Zipping the files of a folder gives a zip that has its name, and not the folder itself.
        in_folder = path.removeprefix(plain_path(PurePath(self.name).stem) + "/")
        places = [posixpath.normpath(posixpath.join(base, path)) for base in bases]
        for place in (*places, in_folder):
            if entry := self.archive.entries.get(place):
                if leaves_its_folder(place) or is_link(entry):
                    raise InputError(OUTSIDE_ZIP)
                read = partial(self.archive.read, entry, MAX_IMAGE_BYTES + 1)
                return Found(read, key=self._kept_at and (self._kept_at, place))
        return None

    def has(self, path: str, file: int) -> bool:
        """Whether or not that entry can be used."""
        try:
            return bool(self.find(path, file))
        except InputError:
            return True


class StoredImages(ImageSource):
    """Those of an earlier run. Their bytes are in the database."""

    def __init__(self, path: Path, data_files: Sequence[str], stored: ReadImage | None) -> None:
        super().__init__(path.name.removesuffix(INDEX), data_files)
        self._read = stored or _not_stored
        listed = _index_at(path)
        self._its_own = {kept for kept, _ in listed}
        self._images = [_own_list(listed, name, file) for file, name in enumerate(data_files)]

    def closeness(self, file: int) -> Closeness:
        is_own = self.data_files[file] in self._its_own
        return Closeness.USUAL if is_own else Closeness.OF_OTHER_ITEMS

    def find(self, path: str, file: int) -> Found | None:
        if path not in self._images[file]:
            return None
        image = Image(*self._images[file][path])
        return Found(partial(self._read, image.hash), image)


def open_sources(
    folder: Path,
    data_files: Sequence[str],
    image_files: Sequence[str],
    stored: ReadImage | None = None,
) -> list[ImageSource]:
    listed = [
        StoredImages(folder / name, data_files, stored)
        if is_kept(name) and name.endswith(INDEX)
        else ZippedImages(folder / name, data_files)
        for name in image_files
    ]
    return [*listed, FolderImages(folder, data_files)]


def paths_meant_by(source: str) -> list[str]:
    """As it is written, and then with its percent signs decoded."""
    written = source.removeprefix("file://")
    return list(dict.fromkeys(map(plain_path, (written, unquote(written)))))


def count_stored(index: Path) -> int:
    return len({hash for _, images in _index_at(index) for hash, *_ in images.values()})


def _index_at(path: Path) -> list[Any]:
    try:
        return list(json.loads(path.read_bytes()))
    except OSError:
        raise InputError(NO_LONGER_STORED) from None


def _own_list(listed: list[Any], name: str, file: int) -> dict[str, Any]:
    """A file of items that was edited keeps its images. One with another name has none."""
    alike = [
        ((kept == name, position == file), images)
        for position, (kept, images) in enumerate(listed)
        if PurePath(kept).name == PurePath(name).name
    ]
    return max(alike, key=lambda pair: pair[0])[1] if alike else {}


def _not_stored(_hash: str) -> bytes:
    raise InputError(NO_LONGER_STORED)


def _file_at(base: Path, path: str) -> Path | None:
    """With links followed. macOS saves accents apart from their letters."""
    for form in ("NFC", "NFD"):
        spelled = base / unicodedata.normalize(form, path)
        if os.path.isfile(spelled):  # noqa: PTH113 - Path.is_file raises for a name that is too long
            return spelled.resolve()
    return None


def _read(path: Path) -> bytes:
    with reading_from(path), path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_IMAGE_BYTES) + 1)
