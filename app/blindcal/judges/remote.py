"""The settings of a judge that is reached over HTTP: its address and its key."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from blindcal.config.judges import JudgeSettings
from blindcal.digest import digest
from blindcal.errors import InputError
from blindcal.messages import message

UNUSABLE_VARIABLE = message(
    "key_variable_unusable",
    "{variable} holds a character that is not allowed in an API key. Set it again.",
)
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
FRAMING_HEADERS = ("content-length", "transfer-encoding", "accept-encoding", "connection")
BAD_HEADER_NAME = message(
    "header_name_invalid",
    "A header's name may hold only letters, digits and hyphens, as in X-Team. Write each header "
    "as a name and a value.",
)
RESERVED_HEADER = message("header_reserved", "Blindcal sets the header {name} itself. Remove it.")
BAD_HEADER_VALUE = message(
    "header_value_invalid", "The value of {name} holds a character that a header cannot carry."
)


class RemoteSettings(JudgeSettings):
    adjustable: ClassVar[set[str]] = JudgeSettings.adjustable | {
        "api_key",
        "extra_headers",
        "moved_to",
    }

    is_whole_address: ClassVar[bool] = False
    """Whether calls go to `base_url` itself, so that a slash at its end matters."""

    base_url: str | None = None
    moved_to: str | None = None
    """Where the same model is now. `base_url` stays, as stored replies are filed under it."""
    api_key: str | None = Field(None, repr=False)
    extra_headers: dict[str, str] = Field(default_factory=dict, repr=False)

    @property
    def default_address(self) -> str:
        return ""

    @property
    def key_variables(self) -> tuple[str, ...]:
        """Where the key for the default address is usually kept."""
        return ("JUDGE_API_KEY",)

    @property
    def first_address(self) -> str:
        return self.base_url or self.default_address

    @property
    def address(self) -> str:
        """Where calls and the key go."""
        return self.moved_to or self.first_address

    def environment_key(self) -> str | None:
        """A provider's usual variable serves the provider's own address only."""
        if self.address != self.default_address:
            return None
        for variable in self.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not _fits_in_a_header(key):
                    raise InputError(UNUSABLE_VARIABLE(variable=variable))
                return key
        return None

    def self_contained(self, folder: Path) -> Self:
        return self.model_copy(update={"api_key": self.api_key or self.environment_key()})

    def portable(self) -> Self:
        """With a variable for each secret.

        A provider's usual variable holds the provider's key, which must go to no other address.
        """
        is_usual = self.address == self.default_address
        variable = self.key_variables[0] if is_usual else self._variable_for("API_KEY")
        headers = {name: f"${{{self._variable_for(name)}}}" for name in self.extra_headers}
        key = self.api_key and f"${{{variable}}}"
        return self.model_copy(update={"api_key": key, "extra_headers": headers})

    def with_secrets(self, change: Callable[[str, str], str]) -> Self:
        headers = {name: change(value, self.address) for name, value in self.extra_headers.items()}
        key = self.api_key and change(self.api_key, self.address)
        return self.model_copy(update={"api_key": key, "extra_headers": headers})

    def _variable_for(self, secret: str) -> str:
        """The host makes it readable, and the hash tells apart addresses that would read alike."""
        words = re.findall("[a-z0-9]+", f"{secret} {urlsplit(self.address).netloc}".lower())
        return "_".join([*words, digest(self.address)[:8]]).upper()

    @field_validator("base_url", "moved_to")
    @classmethod
    def _plain_web_address(cls, address: str | None) -> str | None:
        if not address:
            return None
        address = address.strip() if cls.is_whole_address else address.strip().rstrip("/")
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(
                message(
                    "base_url_partial", "Give a full address, such as http://127.0.0.1:8080/v1."
                )
            )
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError(
                message(
                    "base_url_has_secret",
                    "The address must not hold a password or a query (?…). "
                    "Put the key in {setting.api_key}.",
                )
            )
        return address

    @field_validator("api_key")
    @classmethod
    def _usable_key(cls, key: str | None) -> str | None:
        return usable_key(key or "") or None

    @field_validator("extra_headers")
    @classmethod
    def _usable_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not HEADER_NAME.fullmatch(name):
                raise ValueError(BAD_HEADER_NAME)  # not quoted: it may hold the value too
            if name.lower() in FRAMING_HEADERS:
                raise ValueError(RESERVED_HEADER(name=name))
            if not _fits_in_a_header(value.strip()):
                raise ValueError(BAD_HEADER_VALUE(name=name))
        return {name: value.strip() for name, value in headers.items()}


def bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def usable_key(typed: str) -> str:
    if not _fits_in_a_header(key := typed.strip()):
        raise ValueError(
            message(
                "key_unusable",
                "This holds a character that is not allowed in an API key. Paste the key again.",
            )
        )
    return key


def _fits_in_a_header(key: str) -> bool:
    return key.isascii() and key.isprintable()
