"""Anthropic's Messages protocol."""

from typing import Any

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.chat import ChatMessage, system_apart
from blindcal.judges.providers.base import (
    ModelOptions,
    Provider,
    ProviderRequest,
    UnfinishedError,
    present,
)

VERSION = "2023-06-01"
"""Later versions have no temperature."""
DEFAULT_MAX_TOKENS = 4096
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
FINISHES = {
    "max_tokens": Finish.TRUNCATED,
    "model_context_window_exceeded": Finish.TRUNCATED,
    "refusal": Finish.REFUSED,
}


class Anthropic(Provider):
    title = "Anthropic"
    default_base_url = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"

    def path(self, options: ModelOptions) -> str:
        return "/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})

    def body(self, request: ProviderRequest) -> dict[str, object]:
        options, schema = request.options, request.reply_schema
        output = present(
            format=schema and {"type": "json_schema", "schema": schema},
            effort=options.think if isinstance(options.think, str) else None,
        )
        thinking = {"type": "adaptive" if options.think else "disabled"}
        system, turns = system_apart(request.messages)
        return present(
            model=options.model,
            system=_system(system),
            messages=turns,
            max_tokens=options.max_tokens or DEFAULT_MAX_TOKENS,
            temperature=options.temperature,
            thinking=None if options.think is None else thinking,
            output_config=output or None,
        )

    def completion(self, body: Any) -> Completion:
        if body.get("stop_reason") == "schema_enforcement_failed":
            raise UnfinishedError("stop_reason: schema_enforcement_failed")
        usage = body.get("usage") or {}
        return Completion(
            "".join(block["text"] for block in body["content"] if block["type"] == "text"),
            FINISHES.get(body.get("stop_reason"), Finish.COMPLETE),
            body.get("model"),
            sum(usage.get(count) or 0 for count in INPUT_COUNTS) or None,
            usage.get("output_tokens"),
        )


def _system(messages: list[ChatMessage]) -> object:
    """One message's content as it is, or a block for each of several."""
    contents = [each["content"] for each in messages]
    if len(contents) < 2:
        return next(iter(contents), None)
    parts = (
        each if isinstance(each, list) else [{"type": "text", "text": each}] for each in contents
    )
    return [part for some in parts for part in some]


PROVIDER = Anthropic()
