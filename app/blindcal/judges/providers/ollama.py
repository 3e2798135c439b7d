"""Ollama's own protocol."""

from typing import Any

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.chat import SYSTEM_ROLES, ChatMessage, texts_of
from blindcal.judges.providers.base import ModelOptions, Provider, ProviderRequest, present


class Ollama(Provider):
    title = "Ollama"
    default_base_url = "http://127.0.0.1:11434"
    key_variable = "OLLAMA_API_KEY"

    def path(self, options: ModelOptions) -> str:
        return "/api/chat"

    def body(self, request: ProviderRequest) -> dict[str, object]:
        options = request.options
        return present(
            model=options.model,
            messages=list(map(_plain, request.messages)),
            stream=False,
            truncate=False,  # or a long prompt is cut silently
            shift=False,  # or its beginning is dropped to make room for a long reply
            format=request.reply_schema,
            think=options.think,
            options=present(
                temperature=options.temperature,
                seed=request.seed,
                num_predict=options.max_tokens,
                num_ctx=options.num_ctx,
            ),
        )

    def completion(self, body: Any) -> Completion:
        return Completion(
            body["message"].get("content") or "",
            Finish.TRUNCATED if body.get("done_reason") == "length" else Finish.COMPLETE,
            body.get("model"),
            body.get("prompt_eval_count"),
            body.get("eval_count"),
        )

    def has_cut_the_prompt(self, options: ModelOptions, body: Any) -> bool:
        # Older servers ignore `truncate`.
        return bool((body.get("prompt_eval_count") or 0) >= options.num_ctx)


def _plain(message: ChatMessage) -> ChatMessage:
    """Ollama takes no parts, and has no developer role."""
    role = "system" if message["role"] in SYSTEM_ROLES else message["role"]
    return message | {"role": role, "content": "\n".join(texts_of([message]))}


PROVIDER = Ollama()
