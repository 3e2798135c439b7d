"""Ollama's own protocol."""

import re
from typing import Any
from urllib.parse import urlsplit

from blindcal.judges.calls import Completion
from blindcal.judges.chat import SYSTEM_ROLES, ChatMessage, InlineImage, pieces_of
from blindcal.judges.faults import CallError, Remedy
from blindcal.judges.providers.base import (
    ModelOptions,
    Provider,
    ProviderRequest,
    finish_of,
    present,
)
from blindcal.messages import message

IMAGE_MARK = re.compile(r"\[(?=img(-\d+)?\])")
"""Ollama moves an image to where a message has `[img]`, which would change their order."""

CUT_PROMPT = message(
    "fault_prompt_cut",
    "An item is too long: Ollama read only part of it, so the reply was discarded. "
    "Set {setting.endpoint_type} to Ollama, and raise {setting.num_ctx}.",
)


class Ollama(Provider):
    title = "Ollama"
    default_base_url = "http://127.0.0.1:11434"
    key_variable = "OLLAMA_API_KEY"
    capabilities_path = "/api/show"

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
            logprobs=options.wants_logprobs or None,
            top_logprobs=request.top_logprobs,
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
            finish_of(body.get("done_reason")),
            body.get("model"),
            body.get("prompt_eval_count"),
            body.get("eval_count"),
        )

    def logprobs(self, body: Any) -> list[Any]:
        return list(body["logprobs"])

    def cut_prompt(self, request: ProviderRequest, body: Any) -> CallError | None:
        """Older servers ignore `truncate`. A full context gives that away."""
        sent: Any = self.whole_body(request)["options"]
        is_full = (body.get("prompt_eval_count") or 0) >= sent["num_ctx"]
        is_cut = is_full and not is_in_the_cloud(request.options, body)
        return CallError(Remedy.FAIL_ITEM, CUT_PROMPT) if is_cut else None


def is_in_the_cloud(options: ModelOptions, body: Any) -> bool:
    """There a model gets its whole context, whatever `num_ctx` says."""
    return (
        options.model.lower().endswith((":cloud", "-cloud"))
        or urlsplit(options.base_url).hostname == "ollama.com"
        or bool(body.get("remote_host"))
    )


def _plain(message: ChatMessage) -> ChatMessage:
    """Ollama has no developer role, and takes no parts, so a number marks each image's place."""
    role = "system" if message["role"] in SYSTEM_ROLES else message["role"]
    texts: list[str] = []
    images: list[Any] = []
    for piece in pieces_of([message]):
        if isinstance(piece, InlineImage):
            images.append(piece.base64)
        texts.append(piece if isinstance(piece, str) else f"[attached image {len(images)}]")
    plain = message | {"role": role, "content": "\n".join(texts)}
    if not images:
        return plain
    return plain | {"content": IMAGE_MARK.sub("[ ", "\n".join(texts)), "images": images}


PROVIDER = Ollama()
