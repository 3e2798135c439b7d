"""API keys at rest: encrypted, and tied to the address that they were given for."""

import base64
import hashlib
import json
import os

from cryptography.fernet import Fernet, InvalidToken

from blindcal.config.judges import JudgeSettings
from blindcal.errors import InputError
from blindcal.judges.providers import PROVIDERS, address_of

SEALED = "sealed:"


class Keyring:
    def __init__(self, secret: str) -> None:
        key = hashlib.sha256(f"api keys:{secret}".encode()).digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(key))

    def seal(self, judge: JudgeSettings) -> JudgeSettings:
        if not judge.api_key:
            return judge
        if judge.api_key.startswith(SEALED):
            self.key_for(judge)  # refuses a key that was sealed for another address
            return judge
        token = self._cipher.encrypt(json.dumps([address_of(judge), judge.api_key]).encode())
        return judge.model_copy(update={"api_key": SEALED + token.decode()})

    def key_for(self, judge: JudgeSettings) -> str | None:
        if not judge.api_key:
            return environment_key(judge)
        if not judge.api_key.startswith(SEALED):
            return judge.api_key
        try:
            address, key = json.loads(self._cipher.decrypt(judge.api_key.removeprefix(SEALED)))
        except InvalidToken:
            raise InputError(
                f"The key of {judge.name or judge.model} was saved under another "
                "BLINDCAL_SECRET_KEY. Restore that secret, or enter the key again."
            ) from None
        if address != address_of(judge):
            raise InputError(f"The saved key is for {address}. Enter one for the new address.")
        return str(key)


def environment_key(judge: JudgeSettings) -> str | None:
    """The provider's usual variable serves the provider's own address only."""
    provider = PROVIDERS[judge.endpoint_type]
    if address_of(judge) != provider.default_base_url:
        return None
    for variable in (provider.key_variable, *provider.other_key_variables):
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds a character that no key has. Set it again.")
            return key
    return None
