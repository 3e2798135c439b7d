"""Copies of users' files, so that a run can be repeated after the originals move or change.

Equal files share one copy, and a file is stored before any row names it. So whoever stores a file
also claims it, and a file is removed only when it has neither a claim nor a row.
"""

import hashlib
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import IO, Self

from blindcal.digest import digest
from blindcal.files.scratch import scratch_folder

MAX_NAME_LENGTH = 60
CLAIM_LIFETIME = timedelta(days=1)
"""For a claim that nobody releases, such as a command's or a killed server's."""

KEPT_PATH = re.compile(r"[0-9a-f]{32}/[^/]+")

Unused = Callable[[set[str]], set[str]]
"""Gives those of the paths that no row names."""


@dataclass(frozen=True)
class FileStore:
    folder: Path
    claimant: str = "anyone"

    def keep(self, source: IO[bytes], name: str) -> str:
        """Copy a file in, and return its path within the store: `<content hash>/<name>`."""
        name = "".join(char for char in Path(name).name if char.isprintable() and char != "\\")
        name = name[-MAX_NAME_LENGTH:].lstrip(".") or "file"
        self.folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(self.folder) as scratch:
            draft = Path(scratch, name)
            with draft.open("w+b") as copy:
                shutil.copyfileobj(source, copy)
                copy.seek(0)
                path = f"{hashlib.file_digest(copy, 'sha256').hexdigest()[:32]}/{name}"
            self.claim(path)
            _move(draft, self.folder / path)
        return path

    def discard(self, path: str) -> None:
        """Remove a file at once, whoever claims it."""
        for each in (self.folder / path, *self._claims_on(path)):
            each.unlink(missing_ok=True)
        self._remove_empty_folder(path)

    def with_own_claims(self) -> Self:
        """The same store, for one piece of work that ends with `release`."""
        return replace(self, claimant=secrets.token_hex(8))

    def claim(self, path: str) -> None:
        self._claims.mkdir(parents=True, exist_ok=True)
        self._claim_on(path).write_text(path, encoding="utf-8")

    def claimed(self) -> list[str]:
        paths = []
        for claim in self._claims.glob(f"*.{self.claimant}"):
            with suppress(FileNotFoundError):
                paths.append(claim.read_text(encoding="utf-8", errors="replace"))
        return paths

    def hand_over(self, paths: Iterable[str], heir: Self) -> None:
        """The heir's claims on these files take the place of this claimant's."""
        for path in paths:
            heir.claim(path)
            self._claim_on(path).unlink(missing_ok=True)

    def release(self, unused: Unused) -> None:
        """End these claims and the expired ones, and remove their files if nothing needs them."""
        released, expiry = set(), time.time() - CLAIM_LIFETIME.total_seconds()
        for claim in self._claims.glob("*"):
            with suppress(FileNotFoundError):
                if claim.suffix == f".{self.claimant}" or claim.stat().st_mtime < expiry:
                    released.add(claim.read_text(encoding="utf-8", errors="replace"))
                    claim.unlink()
        # A full disk can leave a claim cut short, which names no file.
        stored = {path for path in released if (self.folder / path).is_file()}
        for path in unused({path for path in stored if not self._claims_on(path)}):
            self._remove(path, unused)

    def _remove(self, path: str, unused: Unused) -> None:
        """It is moved away before the last check, so a copy that arrives later is never hit."""
        with scratch_folder(self.folder) as scratch:
            away = Path(scratch, "file")
            with suppress(FileNotFoundError):
                (self.folder / path).replace(away)
            is_needed = True
            try:
                # In this order, as a row is committed before its claim ends.
                is_needed = bool(self._claims_on(path)) or not unused({path})
            finally:
                if is_needed:
                    _move(away, self.folder / path)
        self._remove_empty_folder(path)

    def _remove_empty_folder(self, path: str) -> None:
        with suppress(OSError):
            (self.folder / path).parent.rmdir()

    @property
    def _claims(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}-claims")

    def _claim_on(self, path: str) -> Path:
        return self._claims / f"{digest(path)}.{self.claimant}"

    def _claims_on(self, path: str) -> list[Path]:
        return list(self._claims.glob(f"{digest(path)}.*"))


def is_kept(path: str) -> bool:
    """Whether a store gave this path."""
    return bool(KEPT_PATH.fullmatch(path))


def _move(source: Path, target: Path) -> None:
    while source.exists():
        target.parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):  # someone removed the folder while it was empty
            source.replace(target)
