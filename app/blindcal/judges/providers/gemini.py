"""Google's generateContent protocol."""

from typing import Any
from urllib.parse import quote

from blindcal.judges.calls import Completion, Finish
from blindcal.judges.providers.base import ModelOptions, Provider, ProviderRequest, effort, present

REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
FINISHES = {"MAX_TOKENS": Finish.TRUNCATED} | dict.fromkeys(REFUSALS, Finish.REFUSED)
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
        thinking = {"thinkingBudget": 0} if level == "none" else {"thinkingLevel": level}
        return {
            "contents": [{"role": "user", "parts": [{"text": request.prompt}]}],
            "generationConfig": present(
                temperature=options.temperature,
                seed=request.seed,
                maxOutputTokens=options.max_tokens,
                thinkingConfig=level and thinking,
                responseMimeType=request.reply_schema and "application/json",
                responseJsonSchema=request.reply_schema,
            ),
        }

    def completion(self, body: Any) -> Completion:
        if blocked := body.get("promptFeedback", {}).get("blockReason"):
            text, finish = f"The prompt was blocked: {blocked}", Finish.REFUSED
        else:
            candidate = body["candidates"][0]
            parts = candidate.get("content", {}).get("parts", [])
            text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
            finish = FINISHES.get(candidate.get("finishReason"), Finish.COMPLETE)
        usage = body.get("usageMetadata", {})
        return Completion(
            text,
            finish,
            body.get("modelVersion"),
            usage.get("promptTokenCount"),
            sum(usage.get(count, 0) for count in OUTPUT_COUNTS) if usage else None,
        )


PROVIDER = Gemini()
