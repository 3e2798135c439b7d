"""What each provider's protocol accepts and returns, from its documentation.

The models are strict: a field that a provider rejects or silently ignores is refused here.
"""

import json
import re
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Message(Shape):
    role: Literal["system", "user", "assistant"]
    content: str


class Chat(Shape):
    key_header: ClassVar = "Authorization"
    required_headers: ClassVar = {}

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


class VLLM(OpenAI):
    base_path: ClassVar = "/vllm/v1"
    path: ClassVar = "/vllm/v1/chat/completions"


class HuggingFace(OpenAI):
    base_path: ClassVar = "/huggingface/v1"
    path: ClassVar = "/huggingface/v1/chat/completions"

    max_completion_tokens: None = None

    @staticmethod
    def failure(message):
        return {"error": message}


class Routing(Shape):
    require_parameters: Literal[True]


class OpenRouter(OpenAI):
    base_path: ClassVar = "/api/v1"
    path: ClassVar = "/api/v1/chat/completions"

    provider: Routing


class AnthropicFormat(Shape):
    type: Literal["json_schema"]
    definition: dict[str, Any] = Field(alias="schema")

    @field_validator("definition")
    @classmethod
    def _closed_and_unbounded(cls, schema):
        if schema.get("additionalProperties") is not False:
            raise ValueError("objects must be closed")
        if re.search('"(minimum|maximum|minLength|maxLength|pattern|oneOf)":', json.dumps(schema)):
            raise ValueError("bounds, patterns and oneOf are not supported")
        return schema


class OutputConfig(Shape):
    format: AnthropicFormat | None = None
    effort: Literal["low", "medium", "high", "xhigh", "max"] = "high"


class Thinking(Shape):
    type: Literal["adaptive", "disabled"]


class Anthropic(Chat):
    base_path: ClassVar = ""
    path: ClassVar = "/v1/messages"
    key_header: ClassVar = "x-api-key"
    required_headers: ClassVar = {"anthropic-version": "2023-06-01"}

    max_tokens: int = Field(ge=1)
    temperature: float = Field(1, ge=0, le=1)
    thinking: Thinking | None = None
    output_config: OutputConfig = OutputConfig()

    @property
    def answer_schema(self):
        return self.output_config.format and self.output_config.format.definition

    def success(self, text, truncated):
        return {
            "type": "message",
            "model": self.model,
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
            "stop_reason": "max_tokens" if truncated else "end_turn",
            "usage": {"input_tokens": 30, "cache_read_input_tokens": 10, "output_tokens": 7},
        }

    @staticmethod
    def failure(message):
        return {"type": "error", "error": {"type": "api_error", "message": message}}


class Part(Shape):
    text: str


class Turn(Shape):
    role: Literal["user", "model"]
    parts: list[Part] = Field(min_length=1)


class CamelShape(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class ThinkingConfig(CamelShape):
    thinking_budget: int = -1
    thinking_level: Literal["minimal", "low", "medium", "high"] = "high"


class GenerationConfig(CamelShape):
    temperature: float = Field(1, ge=0, le=2)
    seed: int = Field(0, lt=2**31)
    max_output_tokens: int | None = Field(None, ge=1)
    thinking_config: ThinkingConfig | None = None
    response_mime_type: Literal["application/json"] | None = None
    response_json_schema: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _schema_is_supported(self):
        if self.response_json_schema and not self.response_mime_type:
            raise ValueError("a schema needs a MIME type")
        if re.search('"(const|pattern)":', json.dumps(self.response_json_schema)):
            raise ValueError("const and pattern are not supported")
        return self


class Gemini(CamelShape):
    base_path: ClassVar = "/v1beta"
    path: ClassVar = "/v1beta/models/scripted:generateContent"
    key_header: ClassVar = "x-goog-api-key"
    required_headers: ClassVar = {}
    model: ClassVar = "scripted"

    contents: list[Turn] = Field(min_length=1)
    generation_config: GenerationConfig = GenerationConfig()

    @property
    def prompt(self):
        return "\n\n".join(part.text for turn in self.contents for part in turn.parts)

    @property
    def answer_schema(self):
        return self.generation_config.response_json_schema

    def success(self, text, truncated):
        content = {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": text}]}
        usage = {"promptTokenCount": 40, "candidatesTokenCount": 4, "thoughtsTokenCount": 3}
        finish = "MAX_TOKENS" if truncated else "STOP"
        return {
            "candidates": [{"content": content, "finishReason": finish}],
            "usageMetadata": usage,
            "modelVersion": self.model,
        }

    @staticmethod
    def failure(message):
        return {"error": {"code": 500, "message": message, "status": "INTERNAL"}}


DIALECTS = {
    "openai": OpenAI,
    "anthropic": Anthropic,
    "gemini": Gemini,
    "ollama": Ollama,
    "vllm": VLLM,
    "openrouter": OpenRouter,
    "huggingface": HuggingFace,
}
