"""The connection to a model, in its provider's protocol."""

import json
from dataclasses import replace
from typing import cast

from blindcal.judges.calls import Completion, JudgeRequest, ShownRequest
from blindcal.judges.chat import ChatMessage
from blindcal.judges.diagnosis import diagnose
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.keyring import Credentials
from blindcal.judges.providers.base import ModelOptions, Provider, ProviderRequest, UnfinishedError
from blindcal.judges.transport import Transport
from blindcal.messages import message

CUT_PROMPT = message(
    "fault_prompt_cut",
    "An item is too long: Ollama read only part of it, so the reply was discarded. "
    "Set {setting.endpoint_type} to Ollama, and raise {setting.num_ctx}.",
)
NOT_A_MODEL = message(
    "fault_not_a_model",
    "{url} answered, but not in the format of a model's API. Check the address.",
)


class Endpoint:
    def __init__(
        self, provider: Provider, options: ModelOptions, credentials: Credentials, timeout: float
    ) -> None:
        self._provider = provider
        self._options = options
        self._credentials = credentials
        self._url = f"{options.base_url}{provider.path(options)}"
        self._headers = credentials.headers(provider.headers(credentials.key))
        self._transport = Transport(self._url, self._headers, timeout)
        self._takes_schema = self._takes_seed = True

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        """One try, without fields that the server rejects. Raises CallError if no reply comes."""
        prepared = self._prepared(request, seed)
        completion = self._negotiate(prepared)
        wanted = request.reply_schema and self._options.structured_output
        is_lacking = wanted and not prepared.reply_schema
        return replace(completion, had_schema=False) if is_lacking else completion

    def show(self, request: JudgeRequest) -> ShownRequest:
        body = self._provider.whole_body(self._prepared(request, request.seed()))
        return ShownRequest(f"POST {self._url}", self._headers, body)

    def close(self) -> None:
        self._transport.close()

    def _prepared(self, request: JudgeRequest, seed: int) -> ProviderRequest:
        options = self._options
        if request.written:
            messages = cast(list[ChatMessage], request.written)
            return ProviderRequest(options, messages, None, None, is_as_written=True)
        return ProviderRequest(
            options,
            [{"role": "user", "content": request.prompt}],
            request.reply_schema if options.structured_output and self._takes_schema else None,
            seed if self._takes_seed else None,
        )

    def _negotiate(self, request: ProviderRequest) -> Completion:
        """A field is given up for good only once the same call has succeeded without it."""
        try:
            return self._send(request)
        except CallError as error:
            if error.remedy is Remedy.DROP_SCHEMA and request.reply_schema:
                completion = self._negotiate(replace(request, reply_schema=None))
                self._takes_schema = False
                return replace(completion, had_schema=False)
            if error.remedy is Remedy.DROP_SEED and request.seed is not None:
                completion = self._negotiate(replace(request, seed=None))
                self._takes_seed = False
                return completion
            raise

    def _send(self, request: ProviderRequest) -> Completion:
        response = self._transport.post(self._provider.whole_body(request))
        if response.status != 200:
            raise diagnose(response, self._credentials)
        try:
            body = json.loads(response.body)
            if body.get("error"):
                raise UnfinishedError(body["error"])
            completion = self._provider.completion(body)
        except UnfinishedError as unfinished:
            error = json.dumps({"error": unfinished.args[0]}).encode()
            raise diagnose(replace(response, body=error), self._credentials) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallError(Remedy.RETRY, NOT_A_MODEL(url=self._options.base_url)) from None
        if self._provider.has_cut_the_prompt(self._options, body):
            raise CallError(Remedy.FAIL_ITEM, CUT_PROMPT)
        return completion
