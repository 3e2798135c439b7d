"""Copies of users' files, so that a run can be repeated after the originals move or change."""

import hashlib
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class FileStore:
    folder: Path

    def keep(self, source: IO[bytes], name: str) -> str:
        """Copy a file in, and return its path within the store: `<content hash>/<name>`."""
        name = "".join(char for char in Path(name).name if char.isprintable() and char != "\\")
        name = name[-MAX_NAME_LENGTH:].lstrip(".") or "file"
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            draft = Path(scratch, name)
            with draft.open("w+b") as copy:
                shutil.copyfileobj(source, copy)
                copy.seek(0)
                content_hash = hashlib.file_digest(copy, "sha256").hexdigest()[:32]
            (self.folder / content_hash).mkdir(exist_ok=True)
            draft.replace(self.folder / content_hash / name)
        return f"{content_hash}/{name}"

    def discard(self, path: str) -> None:
        (self.folder / path).unlink(missing_ok=True)
