"""OpenAI's chat protocol, which most other servers speak too."""

from typing import Any

from app.config.judges import JudgeSettings
from app.judging.providers.base import Completion, Finish, Provider, Request, present

FINISHES = {"length": Finish.TRUNCATED, "content_filter": Finish.REFUSED}


class OpenAI(Provider):
    title = "OpenAI, or any compatible server"
    default_base_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"

    def path(self, judge: JudgeSettings) -> str:
        return "/chat/completions"

    def body(self, request: Request) -> dict[str, Any]:
        judge = request.judge
        # OpenAI's reasoning models reject the older name, and Ollama ignores the newer one.
        is_openai = judge.base_url == OpenAI.default_base_url
        limit = "max_completion_tokens" if is_openai else "max_tokens"
        return present(
            model=judge.model,
            messages=[{"role": "user", "content": request.prompt}],
            temperature=judge.temperature,
            seed=request.seed,
            reasoning_effort={True: "medium", False: "none"}.get(judge.think, judge.think),  # type: ignore[arg-type]
            response_format=request.reply_schema
            and {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": request.reply_schema},
            },
            **{limit: judge.max_tokens},
        )

    def completion(self, body: Any) -> Completion:
        choice = body["choices"][0]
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
