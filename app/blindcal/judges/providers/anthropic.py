"""Anthropic's Messages protocol."""

from typing import Any

from blindcal.judges.calls import Completion
from blindcal.judges.chat import ChatMessage, InlineImage, piece_in, system_apart
from blindcal.judges.faults import Fallback
from blindcal.judges.providers.base import (
    ModelOptions,
    Provider,
    ProviderRequest,
    finish_of,
    present,
)

VERSION = "2023-06-01"
"""Later versions have no temperature."""
DEFAULT_MAX_TOKENS = 32_000
"""The protocol needs a limit. Thinking counts toward it, and some models think unasked."""
OLDER_MODELS_MAX_TOKENS = 4096
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Anthropic(Provider):
    title = "Anthropic"
    default_base_url = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"
    has_logprobs = False

    def path(self, options: ModelOptions) -> str:
        return "/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})

    def body(self, request: ProviderRequest) -> dict[str, object]:
        options, schema = request.options, request.reply_schema
        budget, is_older = (
            request.thinking_budget,
            Fallback.LOWER_DEFAULT_LIMIT in request.fallbacks,
        )
        limit = options.max_tokens or (OLDER_MODELS_MAX_TOKENS if is_older else DEFAULT_MAX_TOKENS)
        output = present(
            format=schema and {"type": "json_schema", "schema": schema},
            effort=options.think if isinstance(options.think, str) and not budget else None,
        )
        thinking: dict[str, object] = {"type": "adaptive" if options.think else "disabled"}
        if budget:
            thinking = {"type": "enabled", "budget_tokens": budget}
        system, turns = system_apart(request.messages)
        return present(
            model=options.model,
            system=_system(system),
            messages=list(map(_turn, turns)),
            max_tokens=limit,
            temperature=options.temperature,
            thinking=None if options.think is None else thinking,
            output_config=output or None,
        )

    def completion(self, body: Any) -> Completion:
        finish, usage = finish_of(body.get("stop_reason")), body.get("usage") or {}
        return Completion(
            "".join(block["text"] for block in body["content"] if block["type"] == "text"),
            finish,
            body.get("model"),
            sum(usage.get(count) or 0 for count in INPUT_COUNTS) or None,
            usage.get("output_tokens"),
        )


def _turn(turn: ChatMessage) -> ChatMessage:
    content = turn["content"]
    return turn | {"content": list(map(_block, content))} if isinstance(content, list) else turn


def _block(part: Any) -> Any:
    if not isinstance(image := piece_in(part), InlineImage):
        return part
    source = {"type": "base64", "media_type": image.media_type, "data": image.base64}
    return {"type": "image", "source": source}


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
