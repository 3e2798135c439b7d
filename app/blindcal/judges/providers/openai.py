"""OpenAI's chat protocol, which most other servers speak too."""

from typing import Any
from urllib.parse import urlsplit

from blindcal.judges.calls import Completion, Finish, rough_tokens
from blindcal.judges.chat import texts_of
from blindcal.judges.faults import CallError, Fallback, Remedy
from blindcal.judges.providers.base import (
    ModelOptions,
    Provider,
    ProviderRequest,
    UnfinishedError,
    effort,
    finish_of,
    present,
)
from blindcal.judges.providers.ollama import is_in_the_cloud
from blindcal.messages import message

OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com")
NEVER_CUT_TOKENS = 1000
"""Ollama leaves at least half of its context, and its smallest default context was 2,048."""

NEEDS_OLLAMA_TYPE = message(
    "fault_needs_ollama_type",
    "This server is Ollama, which cuts long prompts without saying so when it is called through "
    "/v1. An item is long enough for that, so its reply was discarded. Set "
    "{setting.endpoint_type} to Ollama, and remove /v1 from the address.",
)


class OpenAI(Provider):
    title: str = message("provider_openai", "OpenAI or compatible")
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"

    def path(self, options: ModelOptions) -> str:
        return "/chat/completions"

    def body(self, request: ProviderRequest) -> dict[str, object]:
        options = request.options
        # OpenAI's reasoning models reject the older name, and Ollama ignores the newer one.
        is_openai = (urlsplit(options.base_url).hostname or "").endswith(OPENAI_HOSTS)
        is_newer = is_openai or Fallback.NEWER_LIMIT_NAME in request.fallbacks
        limit = "max_completion_tokens" if is_newer else "max_tokens"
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
            logprobs=options.wants_logprobs or None,
            top_logprobs=request.top_logprobs,
            **{limit: options.max_tokens},
        )

    def completion(self, body: Any) -> Completion:
        choice = body["choices"][0]
        if choice.get("error"):
            raise UnfinishedError(choice["error"])
        finish, usage = finish_of(choice.get("finish_reason")), body.get("usage") or {}
        said = choice["message"] if finish is Finish.COMPLETE else choice.get("message") or {}
        content = said.get("content")
        parts = content if isinstance(content, list) else []
        refusal = said.get("refusal") or _joined(parts, "refusal")
        return Completion(
            refusal or (_joined(parts, "text") if parts else content) or "",
            Finish.REFUSED if refusal else finish,
            body.get("model"),
            usage.get("prompt_tokens"),
            _output_tokens(usage),
        )

    def logprobs(self, body: Any) -> list[Any]:
        return list(body["choices"][0]["logprobs"]["content"])

    def cut_prompt(self, request: ProviderRequest, body: Any) -> CallError | None:
        """Under /v1, Ollama cannot be told not to cut, and no count shows that it did."""
        if body.get("system_fingerprint") != "fp_ollama" or is_in_the_cloud(request.options, body):
            return None
        sent = rough_tokens("".join(texts_of(request.messages)))
        read = (body.get("usage") or {}).get("prompt_tokens") or sent
        is_safe = max(sent, read) < NEVER_CUT_TOKENS and read > sent / 2
        return None if is_safe else CallError(Remedy.PAUSE_JUDGE, NEEDS_OLLAMA_TYPE)


def _joined(parts: list[Any], kind: str) -> str:
    """Content may be a list of parts, among which is the model's thinking."""
    typed = ({"text": part} if isinstance(part, str) else part for part in parts)
    return "".join(part[kind] for part in typed if part.get("type", "text") == kind)


def _output_tokens(usage: Any) -> Any:
    """xAI counts reasoning only in the total."""
    read, wrote, total = (usage.get(f"{each}_tokens") for each in ("prompt", "completion", "total"))
    return max(wrote or 0, total - read) if read and total else wrote


PROVIDER = OpenAI()
