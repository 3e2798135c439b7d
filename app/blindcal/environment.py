"""What the operator sets through `BLINDCAL_*` variables."""

import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Environment:
    data_dir: Path
    database_url: str
    base_url: str
    trusted_proxy: str | None

    @classmethod
    def read(cls, default_base_url: str = "http://127.0.0.1:8000") -> Self:
        data_dir = Path(os.environ.get("BLINDCAL_DATA_DIR") or "blindcal-data").resolve()
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(
            data_dir,
            os.environ.get("BLINDCAL_DATABASE_URL") or f"sqlite:///{data_dir / 'blindcal.sqlite'}",
            (os.environ.get("BLINDCAL_BASE_URL") or default_base_url).rstrip("/"),
            os.environ.get("BLINDCAL_TRUSTED_PROXY"),
        )

    @cached_property
    def secret(self) -> str:
        """Signs sessions and encrypts API keys. Made on first use, unless the operator sets it."""
        if given := os.environ.get("BLINDCAL_SECRET_KEY"):
            return given
        path = self.data_dir / "secret"
        if not path.exists():
            try:
                _make_secret(path)
            except OSError as error:  # which names no place if the disk is full
                raise OSError(error.errno, error.strerror, str(path)) from None
        return path.read_text()


def _make_secret(path: Path) -> None:
    """Linking a finished file is atomic, so processes that start together share one secret."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(32))
        draft.flush()
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
