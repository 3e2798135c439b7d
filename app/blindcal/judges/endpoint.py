"""The connection to a model, in its provider's protocol."""

import json
from dataclasses import replace

from blindcal.judges.calls import Completion, JudgeRequest
from blindcal.judges.diagnosis import diagnose
from blindcal.judges.faults import CallError, Remedy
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
        self, provider: Provider, options: ModelOptions, key: str | None, timeout: float
    ) -> None:
        self._provider = provider
        self._options = options
        self._key = key
        url = f"{options.base_url}{provider.path(options)}"
        self._transport = Transport(url, provider.headers(key), timeout)
        self._takes_schema = self._takes_seed = True

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        """One try, without fields that the server rejects. Raises CallError if no reply comes."""
        wanted = request.reply_schema if self._options.structured_output else None
        schema = wanted if self._takes_schema else None
        completion = self._negotiate(
            ProviderRequest(
                self._options, request.prompt, schema, seed if self._takes_seed else None
            )
        )
        return replace(completion, had_schema=False) if wanted and not schema else completion

    def close(self) -> None:
        self._transport.close()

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
        response = self._transport.post(self._provider.body(request))
        if response.status != 200:
            raise diagnose(response, self._key)
        try:
            body = json.loads(response.body)
            if body.get("error"):
                raise UnfinishedError(body["error"])
            completion = self._provider.completion(body)
        except UnfinishedError as unfinished:
            error = json.dumps({"error": unfinished.args[0]}).encode()
            raise diagnose(replace(response, body=error), self._key) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise CallError(Remedy.RETRY, NOT_A_MODEL(url=self._options.base_url)) from None
        if self._provider.has_cut_the_prompt(self._options, body):
            raise CallError(Remedy.FAIL_ITEM, CUT_PROMPT)
        return completion
