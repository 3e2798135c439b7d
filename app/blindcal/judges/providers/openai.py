"""OpenAI's chat protocol, which most other servers speak too."""

from typing import Any

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.providers.base import (
    ModelOptions,
    Provider,
    ProviderRequest,
    UnfinishedError,
    effort,
    present,
)
from blindcal.messages import message

FINISHES = {"length": Finish.TRUNCATED, "content_filter": Finish.REFUSED}
OLLAMA_CONTEXT_SIZES = {2**power for power in range(11, 21)}


class OpenAI(Provider):
    title: str = message("provider_openai", "OpenAI or compatible")
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"

    def path(self, options: ModelOptions) -> str:
        return "/chat/completions"

    def body(self, request: ProviderRequest) -> dict[str, object]:
        options = request.options
        # OpenAI's reasoning models reject the older name, and Ollama ignores the newer one.
        is_openai = options.base_url == OpenAI.default_base_url
        limit = "max_completion_tokens" if is_openai else "max_tokens"
        return present(
            model=options.model,
            messages=request.messages,
            temperature=options.temperature,
            seed=request.seed,
            reasoning_effort=effort(options),
            response_format=request.reply_schema
            and {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": request.reply_schema},
            },
            **{limit: options.max_tokens},
        )

    def completion(self, body: Any) -> Completion:
        choice = body["choices"][0]
        if choice.get("error") or choice.get("finish_reason") == "error":
            raise UnfinishedError(choice.get("error") or "finish_reason: error")
        refusal = choice["message"].get("refusal")
        finish = FINISHES.get(choice.get("finish_reason"), Finish.COMPLETE)
        usage = body.get("usage") or {}
        return Completion(
            refusal or choice["message"].get("content") or "",
            Finish.REFUSED if refusal else finish,
            body.get("model"),
            usage.get("prompt_tokens"),
            usage.get("completion_tokens"),
        )

    def has_cut_the_prompt(self, options: ModelOptions, body: Any) -> bool:
        # Through this protocol Ollama cannot be told not to cut. A full context gives it away.
        read = (body.get("usage") or {}).get("prompt_tokens")
        return body.get("system_fingerprint") == "fp_ollama" and read in OLLAMA_CONTEXT_SIZES


PROVIDER = OpenAI()
