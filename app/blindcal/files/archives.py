"""A user's zip of images. It is read entry by entry, and never unpacked to the disk."""

import posixpath
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from blindcal.errors import InputError, reading_from
from blindcal.files.limits import UNPACKED_ZIP_MEGABYTES, ZIP_ENTRIES, ZIP_MEGABYTES
from blindcal.messages import message

ENCRYPTED, NAME_IS_UTF8 = 0x1, 0x800
ENCODINGS = ("utf_8", "gb18030")
# What zipfile raises depends on which byte is wrong.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
# Python unpacks the other methods without a bound on memory.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

DAMAGED = message(
    "zip_damaged", "{name} is damaged, cut short or not a zip file. Make the zip again."
)
UNUSUAL = message(
    "zip_unusual",
    "{name} has a password or an unusual compression. Make the zip again with the usual settings.",
)


class ImageZip:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        try:
            with reading_from(path):
                ZIP_MEGABYTES.check(self.name, path.stat().st_size >> 20)
                self._zip = zipfile.ZipFile(path)
        except DAMAGE:
            raise InputError(DAMAGED(name=self.name)) from None
        files = [entry for entry in self._zip.infolist() if not _is_clutter(entry)]
        ZIP_ENTRIES.check(self.name, len(files))
        UNPACKED_ZIP_MEGABYTES.check(self.name, sum(entry.file_size for entry in files) >> 20)
        if any(each.flag_bits & ENCRYPTED or each.compress_type not in METHODS for each in files):
            raise InputError(UNUSUAL(name=self.name))
        # One short GBK name can be valid UTF-8 by chance, but hardly all of them.
        encodings = ENCODINGS if all(map(_may_be_utf8, files)) else ENCODINGS[::-1]
        self.files = {next(_spellings(entry, encodings)): entry for entry in files}
        """By the likeliest spelling of each path."""
        self.entries = {name: entry for entry in files for name in _spellings(entry)} | self.files
        """By every spelling."""

    def read(self, entry: zipfile.ZipInfo, most: int) -> bytes:
        """At most that many bytes, whatever size the zip claims."""
        try:
            with self._zip.open(entry) as file:
                return file.read(most)
        except (*DAMAGE, OSError):
            raise InputError(DAMAGED(name=self.name)) from None


def plain_path(written: str) -> str:
    """The same on every system: with forward slashes, and accents joined to their letters."""
    return posixpath.normpath(unicodedata.normalize("NFC", written).replace("\\", "/"))


def leaves_its_folder(path: str) -> bool:
    return path.startswith(("/", "../")) or path[1:3] == ":/"


def is_link(entry: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(entry.external_attr >> 16)


def _is_clutter(entry: zipfile.ZipInfo) -> bool:
    *folders, name = entry.filename.replace("\\", "/").split("/")
    is_of_the_system = name in (".DS_Store", "Thumbs.db", "desktop.ini") or name.startswith("._")
    return not name or is_of_the_system or "__MACOSX" in folders


def _may_be_utf8(entry: zipfile.ZipInfo) -> bool:
    written = b"" if entry.flag_bits & NAME_IS_UTF8 else entry.filename.encode("cp437", "ignore")
    return written.decode(errors="ignore").encode() == written


def _spellings(entry: zipfile.ZipInfo, encodings: tuple[str, ...] = ENCODINGS) -> Iterator[str]:
    """macOS writes names in UTF-8 and Windows in its code page, and neither says which."""
    for encoding in () if entry.flag_bits & NAME_IS_UTF8 else encodings:
        with suppress(UnicodeError):
            yield plain_path(entry.filename.encode("cp437").decode(encoding))
    yield plain_path(entry.filename)
