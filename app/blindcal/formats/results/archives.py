"""Zip archives whose members may be compressed with Zstandard."""

import io
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from pydantic_core import from_json

from blindcal.errors import InputError, reading_from
from blindcal.files.limits import UNPACKED_MEGABYTES, Limit
from blindcal.formats.results.streaming import Cursor, json_in
from blindcal.messages import message

if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

LARGEST_READ_WHOLE = 2**21
LOCAL_HEADER = struct.Struct("<26xHH")
"""It ends with the lengths of the two fields that stand between it and the data."""
ARCHIVE_MEGABYTES = Limit(4_000, UNPACKED_MEGABYTES.refusal)
DAMAGED = message(
    "results_archive_damaged",
    "{name} is damaged or cut short ({cause}). Copy or export it again.",
)


class Archive:
    def __init__(self, file: zipfile.ZipFile, name: str) -> None:
        self._file, self._name = file, name
        # Where a name repeats, the last member with that name replaces the others.
        sizes = {member.filename: member.file_size for member in file.infolist()}
        self.names = list(sizes)
        # No member unpacks to more than its stated size.
        ARCHIVE_MEGABYTES.check(name, sum(sizes.values()) >> 20)
        for member, size in sizes.items():
            UNPACKED_MEGABYTES.check(f"{name}: {member}", size >> 20)

    @contextmanager
    def json(self, member: str) -> Iterator[Cursor]:
        with self._opened(member) as stream, json_in(stream, f"{self._name}: {member}") as cursor:
            yield cursor

    def whole(self, member: str) -> Any:
        """Several times quicker than `json`. None for a member that is large or not clean JSON."""
        if self._file.getinfo(member).file_size > LARGEST_READ_WHOLE:
            return None
        with self._opened(member) as stream:
            content = stream.read()
        try:
            return from_json(content)
        except ValueError:
            return None

    def _opened(self, name: str) -> IO[bytes]:
        member = self._file.getinfo(name)
        if member.compress_type != zipfile.ZIP_ZSTANDARD:
            return self._file.open(member)
        assert self._file.fp is not None
        return cast(IO[bytes], _ZstandardMember(self._file.fp, member))


class _ZstandardMember(io.RawIOBase):
    """`zipfile` stops after one frame, and Inspect writes a large member as several."""

    def __init__(self, archive: IO[bytes], member: zipfile.ZipInfo) -> None:
        archive.seek(member.header_offset)
        archive.seek(sum(LOCAL_HEADER.unpack(archive.read(LOCAL_HEADER.size))), io.SEEK_CUR)
        self._frames, self._member = zstd.ZstdFile(archive), member
        self._left, self._checksum = member.file_size, 0

    def readable(self) -> bool:
        return True

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(self._left or 1), b""))

    def readinto(self, buffer: Any) -> int:
        chunk = self._frames.read1(min(len(buffer), self._left)) if self._left else b""
        self._left -= len(chunk)
        self._checksum = zlib.crc32(chunk, self._checksum)
        if not (chunk and self._left) and (self._left or self._checksum != self._member.CRC):
            raise zipfile.BadZipFile(f"{self._member.filename} does not match its checksum")
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def archive_at(path: Path) -> Iterator[Archive]:
    with reading_from(path):
        stream = path.open("rb")
    try:
        with stream, zipfile.ZipFile(stream) as file:
            yield Archive(file, path.name)
    # RuntimeError is for a password or an unknown compression, and OSError for a wrong offset.
    except (
        zipfile.BadZipFile,
        zstd.ZstdError,
        zlib.error,
        struct.error,
        EOFError,
        OSError,
        RuntimeError,
        UnicodeError,
    ) as error:
        raise InputError(DAMAGED(name=path.name, cause=str(error) or "it ends early")) from None
