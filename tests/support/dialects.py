"""What each provider's protocol accepts and returns, from its documentation.

The models are strict: a field that a provider rejects or silently ignores is refused here.
"""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Message(Shape):
    role: Literal["system", "user", "assistant"]
    content: str


class Chat(Shape):
    model: str = Field(min_length=1)
    messages: list[Message] = Field(min_length=1)

    @property
    def prompt(self):
        return "\n\n".join(message.content for message in self.messages)


class NamedSchema(Shape):
    name: str = Field(pattern=r"^[\w-]{1,64}$")
    strict: Literal[True]
    definition: dict[str, Any] = Field(alias="schema")

    @field_validator("definition")
    @classmethod
    def _closed_with_all_required(cls, schema):
        if schema.get("additionalProperties") is not False:
            raise ValueError("a strict schema needs additionalProperties: false")
        if set(schema.get("required", ())) != set(schema.get("properties", ())):
            raise ValueError("a strict schema requires every property")
        return schema


class ResponseFormat(Shape):
    type: Literal["json_schema"]
    json_schema: NamedSchema


class OpenAI(Chat):
    base_path: ClassVar = "/v1"
    path: ClassVar = "/v1/chat/completions"

    stream: Literal[False] = False
    temperature: float = Field(1, ge=0, le=2)
    seed: int = 0
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] = "none"
    response_format: ResponseFormat | None = None

    @property
    def answer_schema(self):
        return self.response_format and self.response_format.json_schema.definition

    def success(self, text, truncated):
        message = {"role": "assistant", "content": text}
        finish = "length" if truncated else "stop"
        return {
            "object": "chat.completion",
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": 40, "completion_tokens": 7, "total_tokens": 47},
        }

    @staticmethod
    def failure(message):
        return {"error": {"message": message, "type": "api_error", "param": None, "code": None}}


class OllamaOptions(Shape):
    temperature: float = Field(0.8, ge=0)
    seed: int = 0
    num_predict: int = -1
    num_ctx: int = Field(4096, ge=1)


class Ollama(Chat):
    base_path: ClassVar = ""
    path: ClassVar = "/api/chat"

    stream: Literal[False]
    truncate: Literal[False]
    shift: bool = True
    think: bool | str = False
    format: dict[str, Any] | None = None
    options: OllamaOptions = OllamaOptions()

    @property
    def answer_schema(self):
        return self.format

    def success(self, text, truncated):
        return {
            "model": self.model,
            "message": {"role": "assistant", "content": text},
            "done": True,
            "done_reason": "length" if truncated else "stop",
            "prompt_eval_count": 40,
            "eval_count": 7,
        }

    @staticmethod
    def failure(message):
        return {"error": message}


DIALECTS = {"openai": OpenAI, "ollama": Ollama}
