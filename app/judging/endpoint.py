"""Puts one question to one judge."""

import json

from app.judging.faults import CallError, Remedy, classify
from app.judging.judge import Judge, Question
from app.judging.providers import PROVIDERS
from app.judging.providers.base import Completion, Request
from app.judging.transport import Transport

MAX_QUOTED_CHARACTERS = 300


class Endpoint:
    def __init__(self, judge: Judge, key: str | None) -> None:
        self._settings = judge.settings
        self._key = key
        self._provider = PROVIDERS[judge.settings.endpoint_type]
        self._url = f"{judge.settings.base_url}{self._provider.path(judge.settings)}"
        self._transport = Transport(judge.settings.timeout)

    def ask(self, question: Question, seed: int) -> Completion:
        """One try. Raises CallError where there is no reply."""
        schema = question.reply_schema if self._settings.structured_output else None
        body = self._provider.body(Request(self._settings, question.prompt, schema, seed))
        response = self._transport.post(self._url, self._provider.headers(self._key), body)
        if response.status != 200:
            raise classify(response.status, self._quote(response.body))
        try:
            return self._provider.completion(json.loads(response.body))
        except (ValueError, LookupError, TypeError, AttributeError):
            message = f"{self._url} did not answer like a model. Check the address."
            raise CallError(Remedy.RETRY, message) from None

    def close(self) -> None:
        self._transport.close()

    def _quote(self, body: bytes) -> str:
        said = body.decode(errors="replace")
        return (said.replace(self._key, "…") if self._key else said)[:MAX_QUOTED_CHARACTERS]
