"""A service that takes JSON over HTTP, and answers with a label or a score."""

import json
import re
from typing import ClassVar

from pydantic import JsonValue, field_validator

from blindcal.config.problems import REQUIRED
from blindcal.items.images import ReadImage
from blindcal.judges.answers import ANSWER_KEYS, ProgramJudge, stored_answer
from blindcal.judges.calls import Completion, JudgeRequest, ShownRequest
from blindcal.judges.diagnosis import diagnose
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.images.files import abbreviated, for_a_program, no_images
from blindcal.judges.images.placing import in_json
from blindcal.judges.keyring import Credentials, Keyring
from blindcal.judges.remote import RemoteSettings, bearer
from blindcal.messages import Message, message

ENDPOINT_TYPE = "http"
MAX_KEYS_SHOWN = 12

BODY_NOT_JSON = message(
    "service_body_invalid", 'Give a JSON object or list, such as {example}. It is sent as "POST".'
)
WRONG_ADDRESS = message(
    "service_wrong_address",
    "{url} answered {status}, so it takes no POST request. Check the address, with its whole path.",
)
NOT_JSON = message(
    "service_reply_not_json",
    "The service's reply is not JSON. Check the address. If the whole reply is the answer, "
    "remove {setting.answer_path}.",
)
NO_ANSWER = message(
    "service_answer_missing",
    "The service's reply has nothing at {path}. It has: {paths:commas}. Check "
    "{setting.answer_path}.",
)
NEEDS_PATH = message(
    "service_needs_path",
    "The service's reply has no key named label or score. It has: {paths:commas}. Say where the "
    "answer is with {setting.answer_path}.",
)
NO_KEYS = message("service_reply_without_keys", "no keys")


class ServiceSettings(RemoteSettings):
    is_whole_address: ClassVar[bool] = True

    base_url: str
    body: JsonValue = None
    """Unset, the item's columns are sent by name, as a function gets them."""
    answer_path: str | None = None
    reason_path: str | None = None

    @property
    def default_name(self) -> str:
        return "service"

    @property
    def template(self) -> JsonValue:
        return self.body

    @field_validator("base_url")
    @classmethod
    def _is_given(cls, address: str | None) -> str:
        if not address:
            raise ValueError(REQUIRED)
        return address

    @field_validator("body")
    @classmethod
    def _is_an_object_or_a_list(cls, body: JsonValue) -> JsonValue:
        if not isinstance(body, dict | list | None):
            raise ValueError(BODY_NOT_JSON(example='{"answer": "{text}"}'))
        return body or None


class ServiceJudge(ProgramJudge):
    endpoint_types = (ENDPOINT_TYPE,)
    settings_model = ServiceSettings
    settings: ServiceSettings

    def connect(self, keyring: Keyring, read_image: ReadImage = no_images) -> "ServiceConnection":
        return ServiceConnection(self.settings, keyring.credentials_for(self.settings), read_image)

    def show(self, request: JudgeRequest) -> ShownRequest:
        headers = _headers(Credentials.hidden(self.settings))
        body = in_json(request.written, request.images, abbreviated)
        return ShownRequest(f"POST {self.settings.address}", headers, body)

    @property
    def origin(self) -> Message:
        return message("service_at", "the service at {address}", address=self.settings.address)


class ServiceConnection:
    def __init__(
        self, settings: ServiceSettings, credentials: Credentials, read_image: ReadImage
    ) -> None:
        from blindcal.judges.transport import Transport  # httpx is slow to load

        self._address_of = for_a_program(read_image)
        self._settings = settings
        self._credentials = credentials
        self._transport = Transport(settings.address, _headers(credentials), settings.timeout)

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        body = in_json(request.written, request.images, self._address_of)
        own, response = self._settings, self._transport.post(body)
        if response.status in (404, 405):
            said = WRONG_ADDRESS(url=own.address, status=response.status)
            raise CallError(Remedy.PAUSE_JUDGE, said)
        if response.status not in range(200, 300):
            raise diagnose(response, self._credentials, bool(request.images))
        try:
            reply = json.loads(response.body)
        except (ValueError, RecursionError):
            if own.answer_path:
                raise CallError(Remedy.GIVE_UP, NOT_JSON) from None
            reply = response.body.decode(errors="replace")
        try:
            reason = _at(own.reason_path, reply) if own.reason_path else None
        except LookupError:
            reason = None
        return stored_answer(self._answer_in(reply), reason)

    def close(self) -> None:
        self._transport.close()

    def _answer_in(self, reply: JsonValue) -> JsonValue:
        """A reply without one, such as an error sent with status 200, is a failed call."""
        path = self._settings.answer_path
        try:
            answer = _at(path or "", reply)
        except LookupError:
            raise CallError(Remedy.GIVE_UP, NO_ANSWER(path=path, paths=_keys_of(reply))) from None
        if not path and isinstance(answer, dict) and not answer.keys() & ANSWER_KEYS:
            raise CallError(Remedy.GIVE_UP, NEEDS_PATH(paths=_keys_of(reply)))
        return answer


def _headers(credentials: Credentials) -> dict[str, str]:
    return credentials.headers(bearer(credentials.key))


def _at(path: str, value: JsonValue) -> JsonValue:
    """Follows `results.0.grade`, which may also be written `$.results[0].grade`."""
    for step in re.findall(r"[^.\[\]]+", path.strip().removeprefix("$")):
        if isinstance(value, dict):
            value = value[step]
        elif isinstance(value, list) and re.fullmatch(r"-?\d{1,9}", step):
            value = value[int(step)]
        else:
            raise LookupError(step)
    return value


def _keys_of(reply: JsonValue) -> list[str]:
    """Paths without their values, which may be verdicts."""
    return [path[:100] for path in _paths(reply, depth=4) if path][:MAX_KEYS_SHOWN] or [NO_KEYS]


def _paths(value: JsonValue, depth: int) -> list[str]:
    inner = {"0": value[0]} if isinstance(value, list) and value else value
    if not (depth and isinstance(inner, dict) and inner):
        return [""]
    some = list(inner.items())[:MAX_KEYS_SHOWN]
    return [f"{key}.{path}".rstrip(".") for key, each in some for path in _paths(each, depth - 1)]


KIND = ServiceJudge
