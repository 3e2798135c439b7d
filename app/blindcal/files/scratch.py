"""Folders for work in progress. What a killed process leaves, the next one removes."""

import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blindcal.digest import digest
from blindcal.processes import has_ended

PREFIX = ".blindcal-partial-"
OWNER = re.compile(rf"{re.escape(PREFIX)}(?P<host>\w+)-(?P<pid>\d{{1,9}})-\w+")
LIFETIME_SECONDS = 24 * 3600
"""For a folder whose process cannot be asked about, such as one on another machine."""


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Readable only by its owner. By default it is in the system's temporary folder."""
    parent = parent or Path(tempfile.gettempdir())
    remove_leftovers(parent)
    with tempfile.TemporaryDirectory(
        prefix=f"{PREFIX}{_host()}-{os.getpid()}-", dir=parent
    ) as made:
        yield Path(made)


def remove_leftovers(parent: Path) -> None:
    for path in parent.glob(f"{PREFIX}*"):
        with suppress(FileNotFoundError):
            if (owner := OWNER.fullmatch(path.name)) and (
                (owner["host"] == _host() and has_ended(int(owner["pid"])))
                or path.stat().st_mtime < time.time() - LIFETIME_SECONDS
            ):
                shutil.rmtree(path, ignore_errors=True)


def is_scratch(path: Path) -> bool:
    return any(part.startswith(PREFIX) for part in path.parts)


def _host() -> str:
    return digest(socket.gethostname())[:8]
