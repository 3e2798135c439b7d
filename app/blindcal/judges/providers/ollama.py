"""Ollama's own protocol."""

from typing import Any

from blindcal.config.judges import JudgeSettings
from blindcal.judges.providers.base import Completion, Finish, Provider, Request, present


class Ollama(Provider):
    title = "Ollama"
    default_base_url = "http://127.0.0.1:11434"
    key_variable = "OLLAMA_API_KEY"

    def path(self, judge: JudgeSettings) -> str:
        return "/api/chat"

    def body(self, request: Request) -> dict[str, Any]:
        judge = request.judge
        return present(
            model=judge.model,
            messages=[{"role": "user", "content": request.prompt}],
            stream=False,
            truncate=False,  # or a long prompt is cut without a word
            shift=False,  # or its beginning is dropped to make room for a long reply
            format=request.reply_schema,
            think=judge.think,
            options=present(
                temperature=judge.temperature,
                seed=request.seed,
                num_predict=judge.max_tokens,
                num_ctx=judge.num_ctx,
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

    def has_cut_the_prompt(self, judge: JudgeSettings, body: Any) -> bool:
        # Older servers ignore `truncate`.
        return bool((body.get("prompt_eval_count") or 0) >= judge.num_ctx)


PROVIDER = Ollama()
