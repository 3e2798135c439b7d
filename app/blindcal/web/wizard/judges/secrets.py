"""Keys and headers as they are typed. None is stored in a draft before it is encrypted."""

from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from pydantic import ValidationError

from blindcal.errors import InputError
from blindcal.judges.keyring import Keyring
from blindcal.judges.kinds import service
from blindcal.judges.kinds.model import ModelSettings
from blindcal.judges.remote import RemoteSettings
from blindcal.messages import Message, message
from blindcal.web.wizard.controls import Paragraph
from blindcal.web.wizard.document import Document, put

NOT_KEPT = {
    "api_key": message(
        "key_not_kept", "The key was not kept. Check the address, and paste the key again."
    ),
    "extra_headers": message(
        "headers_not_kept",
        "The headers were not kept. Check the address, and write each header on its own line, "
        "as in X-Team: search.",
    ),
}
ADDRESS_KEYS = ("endpoint_type", "base_url", "moved_to")


@dataclass(frozen=True)
class Headers(Paragraph):
    """Write-only, a `Name: value` a line. What is typed replaces every saved header."""

    widget: ClassVar[str] = "code"

    def shown(self, document: Document) -> str:
        return ""

    def read(self, document: Document, sent: list[str]) -> None:
        if lines := [line.partition(":") for line in sent[-1].splitlines() if line.strip()]:
            # A line without a colon may be a secret. As a name, it would be shown.
            put(document, self.at, {n.strip() if colon else "": v for n, colon, v in lines})


def encrypt_new(row: Document, before: Document, keyring: Keyring) -> list[Message]:
    """Returns why some could not be kept. An open page sends its secrets with every save, so they
    follow the address as it is typed."""
    refusals = []
    for key, refusal in NOT_KEPT.items():
        if row.get(key) and row[key] != before.get(key):
            try:
                row[key] = _encrypted(row, key, before.get(key), keyring)
            except (ValidationError, InputError):
                refusals.append(refusal)
                row.pop(key)
                row |= {key: before[key]} if key in before else {}
    return refusals


def unusable(row: Document, keyring: Keyring) -> dict[str, Message]:
    """By setting: those that were saved for another address, or under another secret."""
    problems: dict[Message, str] = {}
    for key in NOT_KEPT if "function" not in row else ():
        try:
            keyring.credentials_for(_with_only(row, key))
        except ValidationError:
            continue  # the settings model says why
        except InputError as error:
            problems.setdefault(error.message, key)
    return {key: said for said, key in problems.items()}


def _encrypted(row: Document, key: str, earlier: object, keyring: Keyring) -> object:
    typed = _with_only(row, key)
    with suppress(InputError):  # the earlier one is for another address
        saved = typed.model_copy(update={key: earlier})
        if earlier and keyring.credentials_for(saved) == keyring.credentials_for(typed):
            return earlier
    return getattr(keyring.encrypt(typed), key)


def _with_only(row: Document, key: str) -> RemoteSettings:
    """A secret is bound to its address alone, so a slip in another field need not lose it."""
    given = {each: row[each] for each in (*ADDRESS_KEYS, key) if row.get(each)}
    if row.get("endpoint_type") == service.ENDPOINT_TYPE:
        return service.ServiceSettings.model_validate(given)
    return ModelSettings.model_validate(given | {"model": str(row.get("model") or "any")[:200]})
