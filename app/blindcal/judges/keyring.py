"""API keys at rest: encrypted, and tied to the address that they were given for."""

import base64
import hashlib
import json
from typing import TypeVar

from cryptography.fernet import Fernet, InvalidToken

from blindcal.config.judges import JudgeSettings
from blindcal.errors import InputError
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import message

ENCRYPTED = "sealed:"

OTHER_SECRET = message(
    "key_under_other_secret",
    "The key of {judge} was saved under another BLINDCAL_SECRET_KEY. "
    "Restore that secret, or enter the key again.",
)
OTHER_ADDRESS = message(
    "key_for_other_address", "The saved key is for {address}. Enter a key for the new address."
)

OfAnyKind = TypeVar("OfAnyKind", bound=JudgeSettings)


class Keyring:
    def __init__(self, secret: str) -> None:
        key = hashlib.sha256(f"api keys:{secret}".encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))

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

    def _decrypt(self, judge: JudgeSettings, secret: str, address: str) -> str:
        if not secret.startswith(ENCRYPTED):
            return secret
        try:
            given_for, plain = json.loads(self._cipher.decrypt(secret.removeprefix(ENCRYPTED)))
        except InvalidToken:
            raise InputError(OTHER_SECRET(judge=judge.name or judge.default_name)) from None
        if given_for != address:
            raise InputError(OTHER_ADDRESS(address=given_for))
        return str(plain)
