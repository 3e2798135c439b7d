"""The connection to a model, in its provider's protocol."""

import json
import threading
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, cast

from blindcal.items.images import ReadImage
from blindcal.judges.calls import (
    MAX_REPLY_MEGABYTES,
    Completion,
    Finish,
    JudgeRequest,
    ShownRequest,
)
from blindcal.judges.chat import ChatMessage
from blindcal.judges.diagnosis import diagnose
from blindcal.judges.faults import CallError, Fallback, Remedy
from blindcal.judges.images import placing
from blindcal.judges.images.dropped import DroppedImages
from blindcal.judges.images.files import AddressOf, abbreviated, for_a_model, no_images
from blindcal.judges.images.refusals import NO_IMAGES
from blindcal.judges.keyring import Credentials
from blindcal.judges.providers.base import ModelOptions, Provider, ProviderRequest, UnfinishedError
from blindcal.judges.tokens import stored_tokens
from blindcal.messages import message

MAX_MEGABYTES_WITH_LOGPROBS = 32
"""With 20 alternatives, each token takes over 1 KB."""
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)

NO_LOGPROBS = message(
    "fault_no_logprobs",
    "The server replied without usable log-probabilities, so the reply gives no confidence. "
    "Set {setting.confidence} to votes, or use another model or server.",
)
NO_VISION = message(
    "fault_no_vision_capability",
    "{advice} The server does not list vision among the capabilities of {model}.",
)
NOT_A_MODEL = message(
    "fault_not_a_model",
    "{url} answered, but not in the format of a model's API. Check the address.",
)


class Endpoint:
    def __init__(
        self,
        provider: Provider,
        options: ModelOptions,
        credentials: Credentials,
        timeout: float,
        read_image: ReadImage = no_images,
    ) -> None:
        from blindcal.judges.transport import Transport  # httpx is slow to load

        self._provider = provider
        self._options = options
        self._credentials = credentials
        self._url = f"{options.base_url}{provider.path(options)}"
        self._headers = credentials.headers(provider.headers(credentials.key))
        megabytes = MAX_MEGABYTES_WITH_LOGPROBS if options.wants_logprobs else MAX_REPLY_MEGABYTES
        self._transport = Transport(self._url, self._headers, timeout, megabytes)
        self._fallbacks: set[Fallback] = set()
        self._has_given_logprobs = False
        self._timeout = timeout
        self._read_image = read_image
        self._dropped_images = DroppedImages(self._ask)
        self._listed: list[object] | None = None
        self._looking_up = threading.Lock()

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        """One try, without fields that the server rejects. Raises CallError if no reply comes."""
        placing.check(_messages(request), request.images)
        is_in_doubt = bool(request.images) and not self._is_known_to_see()
        prepared = self._prepared(request, seed, for_a_model(self._read_image, request.images))
        completion = self._negotiate(_with(prepared, frozenset(self._fallbacks)))
        if is_in_doubt:
            self._dropped_images.check(completion.input_tokens, request.text_tokens)
        return completion

    def show(self, request: JudgeRequest) -> ShownRequest:
        body = self._provider.whole_body(self._prepared(request, request.seed(), abbreviated))
        return ShownRequest(f"POST {self._url}", self._headers, body)

    def close(self) -> None:
        self._transport.close()

    def _prepared(self, request: JudgeRequest, seed: int, address_of: AddressOf) -> ProviderRequest:
        options = self._options
        messages = placing.in_messages(_messages(request), request.images, address_of)
        if request.written:
            return ProviderRequest(options, messages, None, None, is_as_written=True)
        schema = request.reply_schema if options.structured_output else None
        return ProviderRequest(options, messages, schema, seed)

    def _is_known_to_see(self) -> bool:
        """Raises CallError if it is known not to. Ollama would answer without the image."""
        with self._looking_up:
            listed = self._listed = self._capabilities() if self._listed is None else self._listed
        if listed and "vision" not in listed:
            said = NO_VISION(advice=NO_IMAGES, model=self._options.model)
            raise CallError(Remedy.PAUSE_JUDGE, said)
        return bool(listed)

    def _capabilities(self) -> list[object]:
        """Empty where the server does not say."""
        from blindcal.judges.transport import Transport

        if path := self._provider.capabilities_path:
            address = f"{self._options.base_url}{path}"
            with closing(Transport(address, self._headers, self._timeout)) as transport:
                response = transport.post({"model": self._options.model})
            with suppress(*MISSHAPEN):
                return list(json.loads(response.body)["capabilities"])
        return []

    def _ask(self, messages: list[ChatMessage]) -> Completion:
        """A question of our own, whose answer is plain text."""
        options = replace(self._options, wants_logprobs=False)
        request = ProviderRequest(options, messages, None, None)
        return self._negotiate(_with(request, frozenset(self._fallbacks)))

    def _negotiate(self, request: ProviderRequest) -> Completion:
        """A fallback is kept for good only once the same call has succeeded with it."""
        try:
            return self._send(request)
        except CallError as error:
            if not error.fallback or request.is_as_written:
                raise
            other = _with(request, frozenset([error.fallback]))
            if self._provider.whole_body(other) == self._provider.whole_body(request):
                raise
            completion = self._negotiate(other)
            self._fallbacks.add(error.fallback)
            return completion

    def _send(self, request: ProviderRequest) -> Completion:
        response = self._transport.post(self._provider.whole_body(request))
        if response.status != 200:
            raise diagnose(response, self._credentials, request.has_images)
        try:
            body = json.loads(response.body)
            if body.get("error"):
                raise UnfinishedError(body["error"])
            completion = self._provider.completion(body)
            cut = self._provider.cut_prompt(request, body)
        except UnfinishedError as unfinished:
            error = json.dumps({"error": unfinished.args[0]}).encode()
            said = replace(response, body=error)
            raise diagnose(said, self._credentials, request.has_images) from None
        except MISSHAPEN:
            raise CallError(Remedy.RETRY, NOT_A_MODEL(url=self._options.base_url)) from None
        if cut:
            raise cut
        if Fallback.NO_SCHEMA in request.fallbacks:
            completion = replace(completion, had_schema=False)
        return (
            self._with_logprobs(completion, body) if request.options.wants_logprobs else completion
        )

    def _with_logprobs(self, completion: Completion, body: Any) -> Completion:
        """Some servers leave them out without an error. A gateway may do so only at times."""
        if completion.finish is not Finish.COMPLETE or not completion.text.strip():
            return completion
        with suppress(*MISSHAPEN):
            if tokens := stored_tokens(self._provider.logprobs(body), completion.text):
                self._has_given_logprobs = True
                return replace(completion, logprobs=tokens)
        raise CallError(
            Remedy.GIVE_UP if self._has_given_logprobs else Remedy.PAUSE_JUDGE, NO_LOGPROBS
        )


def _messages(request: JudgeRequest) -> list[ChatMessage]:
    return cast(list[ChatMessage], request.written or [{"role": "user", "content": request.prompt}])


def _with(request: ProviderRequest, fallbacks: frozenset[Fallback]) -> ProviderRequest:
    if Fallback.NO_SEED in fallbacks:
        request = replace(request, seed=None)
    if not request.reply_schema:
        fallbacks -= {Fallback.NO_SCHEMA}
    elif Fallback.NO_SCHEMA in fallbacks:
        request = replace(request, reply_schema=None)
    return replace(request, fallbacks=request.fallbacks | fallbacks)
