"""API keys at rest: encrypted, and tied to the address that they were given for."""

import base64
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from blindcal.config.judges import JudgeSettings
from blindcal.errors import InputError
from blindcal.judges.calls import HIDDEN
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import message

if TYPE_CHECKING:  # slow to load, and many runs have no key
    from cryptography.fernet import Fernet

ENCRYPTED = "sealed:"
SHORTEST_SECRET = 4
"""Hiding a value such as 1 would garble a message, and protect nothing."""

OTHER_SECRET = message(
    "key_under_other_secret",
    "The key of {judge} was saved under another BLINDCAL_SECRET_KEY. "
    "Restore that secret, or enter the key again.",
)
OTHER_ADDRESS = message(
    "key_for_other_address", "The saved key is for {address}. Enter a key for the new address."
)

OfAnyKind = TypeVar("OfAnyKind", bound=JudgeSettings)


@dataclass(frozen=True)
class Credentials:
    key: str | None = field(default=None, repr=False)
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def hidden(cls, judge: RemoteSettings) -> Self:
        """To show which headers a call has."""
        has_key = judge.api_key or judge.environment_key()
        return cls(HIDDEN if has_key else None, dict.fromkeys(judge.extra_headers, HIDDEN))

    def headers(self, usual: Mapping[str, str]) -> dict[str, str]:
        """An extra header takes the place of a usual one with its name."""
        own = {name.lower() for name in self.extra_headers}
        kept = {name: value for name, value in usual.items() if name.lower() not in own}
        return kept | dict(self.extra_headers)

    def removed_from(self, text: str) -> str:
        """A server may quote a header without its first word, such as Bearer."""
        words = [word for value in self.extra_headers.values() for word in value.split()[-1:]]
        for secret in filter(None, [self.key, *(w for w in words if len(w) >= SHORTEST_SECRET)]):
            text = text.replace(secret, "…")
        return text


class Keyring:
    def __init__(self, secret: str) -> None:
        self._key = hashlib.sha256(f"api keys:{secret}".encode()).digest()

    @cached_property
    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet

        return Fernet(base64.urlsafe_b64encode(self._key))

    def encrypt(self, judge: OfAnyKind) -> OfAnyKind:
        def encrypted(secret: str, address: str) -> str:
            if secret.startswith(ENCRYPTED):
                self._decrypt(judge, secret, address)  # refuses one that is for another address
                return secret
            return self.encrypt_for(address, secret)

        return judge.with_secrets(encrypted)

    def encrypt_for(self, address: str, secret: str) -> str:
        return ENCRYPTED + self._cipher.encrypt(json.dumps([address, secret]).encode()).decode()

    def key_for(self, judge: RemoteSettings) -> str | None:
        if not judge.api_key:
            return judge.environment_key()
        return self._decrypt(judge, judge.api_key, judge.address)

    def credentials_for(self, judge: RemoteSettings) -> Credentials:
        headers = judge.extra_headers.items()
        plain = {name: self._decrypt(judge, value, judge.address) for name, value in headers}
        return Credentials(self.key_for(judge), plain)

    def _decrypt(self, judge: JudgeSettings, secret: str, address: str) -> str:
        if not secret.startswith(ENCRYPTED):
            return secret
        from cryptography.fernet import InvalidToken

        try:
            given_for, plain = json.loads(self._cipher.decrypt(secret.removeprefix(ENCRYPTED)))
        except InvalidToken:
            raise InputError(OTHER_SECRET(judge=judge.name or judge.default_name)) from None
        if given_for != address:
            raise InputError(OTHER_ADDRESS(address=given_for))
        return str(plain)
