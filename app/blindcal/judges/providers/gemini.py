"""Google's generateContent protocol."""

from typing import Any
from urllib.parse import quote

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.chat import ChatMessage, InlineImage, pieces_of, system_apart
from blindcal.judges.providers.base import (
    ModelOptions,
    Provider,
    ProviderRequest,
    effort,
    finish_of,
    present,
)

OUTPUT_COUNTS = ("candidatesTokenCount", "thoughtsTokenCount")


class Gemini(Provider):
    title = "Google Gemini"
    default_base_url = "https://generativelanguage.googleapis.com/v1beta"
    key_variable = "GOOGLE_API_KEY"
    other_key_variables = ("GEMINI_API_KEY",)

    def path(self, options: ModelOptions) -> str:
        return f"/models/{quote(options.model.removeprefix('models/'), safe='')}:generateContent"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"x-goog-api-key": key} if key else {}

    def body(self, request: ProviderRequest) -> dict[str, object]:
        options, level = request.options, effort(request.options)
        budget = 0 if level == "none" else request.thinking_budget
        thinking = {"thinkingLevel": level} if budget is None else {"thinkingBudget": budget}
        system, turns = system_apart(request.messages)
        settings = present(
            temperature=options.temperature,
            seed=request.seed,
            maxOutputTokens=options.max_tokens,
            thinkingConfig=level and thinking,
            responseMimeType=request.reply_schema and "application/json",
            responseJsonSchema=request.reply_schema,
            responseLogprobs=options.wants_logprobs or None,
            logprobs=request.top_logprobs,
        )
        return present(
            systemInstruction=_parts(system) if system else None,
            contents=[
                {"role": "model" if turn["role"] == "assistant" else "user"} | _parts([turn])
                for turn in turns
            ],
            generationConfig=settings or None,
        )

    def completion(self, body: Any) -> Completion:
        if blocked := body.get("promptFeedback", {}).get("blockReason"):
            text, finish = f"The prompt was blocked: {blocked}", Finish.REFUSED
        else:
            candidate = body["candidates"][0]
            parts = candidate.get("content", {}).get("parts", [])
            text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
            finish = finish_of(candidate.get("finishReason"))
        usage = body.get("usageMetadata", {})
        return Completion(
            text,
            finish,
            body.get("modelVersion"),
            usage.get("promptTokenCount"),
            sum(usage.get(count, 0) for count in OUTPUT_COUNTS) if usage else None,
        )

    def logprobs(self, body: Any) -> list[Any]:
        result = body["candidates"][0]["logprobsResult"]
        chosen, top = result["chosenCandidates"], result.get("topCandidates")
        return [
            _entry(token) | {"top_logprobs": list(map(_entry, others.get("candidates", [])))}
            for token, others in zip(chosen, top or [{}] * len(chosen), strict=True)
        ]


def _entry(candidate: Any) -> dict[str, object]:
    """Google's JSON leaves out a field that is zero or empty."""
    return {"token": candidate.get("token", ""), "logprob": candidate.get("logProbability", 0)}


def _parts(messages: list[ChatMessage]) -> dict[str, object]:
    return {"parts": list(map(_part, pieces_of(messages)))}


def _part(piece: str | InlineImage) -> dict[str, object]:
    if isinstance(piece, str):
        return {"text": piece}
    return {"inlineData": {"mimeType": piece.media_type, "data": piece.base64}}


PROVIDER = Gemini()
