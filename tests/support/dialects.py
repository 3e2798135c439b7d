"""What each provider's protocol accepts and returns, from its documentation.

The models are strict: a field that a provider rejects or silently ignores is refused here.
"""

import base64
import io
import json
import math
import re
from typing import Any, ClassVar, Literal

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class TextPart(Shape):
    type: Literal["text"]
    text: str


IMAGE_TOKENS = 765
MAX_IMAGE_BYTES = 5_000_000 * 3 // 4
ImageType = Literal["image/png", "image/jpeg"]
"""Those that every provider takes."""


def image_file(data, media_type=None):
    file = base64.b64decode(data, validate=True)
    found = Image.open(io.BytesIO(file)).get_format_mimetype()
    if found != (media_type or found) or len(file) > MAX_IMAGE_BYTES:
        raise ValueError(f"an image is {found}, in {len(file)} bytes")
    return file


class ImageAddress(Shape):
    url: str = Field(pattern=r"^data:image/(png|jpeg);base64,")
    detail: Literal["auto", "low", "high"] = "auto"


class ImagePart(Shape):
    type: Literal["image_url"]
    image_url: ImageAddress

    @property
    def file(self):
        media_type, data = self.image_url.url.removeprefix("data:").split(";base64,")
        return image_file(data, media_type)


def pieces(content):
    """Texts as strings, and images as the bytes of their files."""
    if isinstance(content, str):
        return [content]
    return [part.text if hasattr(part, "text") else part.file for part in content]


class Sent(Shape):
    @property
    def prompt(self):
        return "\n\n".join(piece for piece in self.pieces if isinstance(piece, str))

    @property
    def images(self):
        return [piece for piece in self.pieces if isinstance(piece, bytes)]

    @property
    def image_tokens(self):
        return IMAGE_TOKENS * len(self.images)


class Message(Shape):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[TextPart | ImagePart]
    name: str = ""

    @model_validator(mode="after")
    def _images_are_the_users(self):
        if self.role != "user" and bytes in map(type, pieces(self.content)):
            raise ValueError("Image URLs are only allowed for messages with role 'user'")
        return self


class Chat(Sent):
    key_header: ClassVar = "Authorization"
    required_headers: ClassVar = {}

    model: str = Field(min_length=1)
    messages: list[Message] = Field(min_length=1)

    @property
    def pieces(self):
        return [piece for message in self.messages for piece in pieces(message.content)]


class ChatWithLogprobs(Chat):
    logprobs: bool = False
    top_logprobs: int = Field(0, ge=0, le=20)

    @model_validator(mode="after")
    def _alternatives_need_logprobs(self):
        if self.top_logprobs and not self.logprobs:
            raise ValueError("top_logprobs needs logprobs")
        return self

    def entries(self, reply):
        if not (self.logprobs and reply.tokens):
            return None
        return [
            _entry(token, chances.get(token, 1e-9))
            | {"top_logprobs": [_entry(*each) for each in _top(chances, self.top_logprobs)]}
            for token, chances in reply.chances
        ]


def _top(chances, count):
    return sorted(chances.items(), key=lambda each: -each[1])[:count]


def _entry(token, chance):
    data = token if isinstance(token, bytes) else token.encode()
    logprob = math.log(chance) if chance else -9999.0
    return {"token": data.decode(errors="replace"), "logprob": logprob, "bytes": list(data)}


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


class PlainFormat(Shape):
    type: Literal["json_object", "text"]
    json_schema: ClassVar = None


class OpenAI(ChatWithLogprobs):
    base_path: ClassVar = "/v1"
    path: ClassVar = "/v1/chat/completions"

    stream: Literal[False] = False
    temperature: float = Field(1, ge=0, le=2)
    seed: int = 0
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] = "none"
    response_format: ResponseFormat | PlainFormat | None = None
    top_p: float = Field(1, ge=0, le=1)
    frequency_penalty: float = Field(0, ge=-2, le=2)
    presence_penalty: float = Field(0, ge=-2, le=2)
    stop: str | list[str] | None = None
    logit_bias: dict[str, int] | None = None
    user: str = ""
    metadata: dict[str, str] | None = None
    enable_thinking: bool = False
    """DashScope's."""
    thinking: dict[Literal["type"], Literal["enabled", "disabled"]] | None = None
    """DeepSeek's, Zhipu's and Kimi's."""

    @property
    def answer_schema(self):
        named = self.response_format and self.response_format.json_schema
        return named and named.definition

    def success(self, reply):
        message = {"role": "assistant", "content": reply.text}
        finish = reply.finish or ("length" if reply.truncated else "stop")
        entries = self.entries(reply)
        choice = {"message": message, "logprobs": entries and {"content": entries}}
        read = 40 + self.image_tokens
        return {
            "object": "chat.completion",
            "model": self.model,
            "choices": [{"index": 0, **choice, "finish_reason": finish}],
            "usage": {"prompt_tokens": read, "completion_tokens": 7, "total_tokens": read + 7},
        }

    @staticmethod
    def failure(message):
        return {"error": {"message": message, "type": "api_error", "param": None, "code": None}}


class OllamaOptions(Shape):
    temperature: float = Field(0.8, ge=0)
    seed: int = 0
    num_predict: int = -1
    num_ctx: int = Field(4096, ge=1)
    top_p: float = Field(0.9, ge=0, le=1)
    top_k: int = 40
    min_p: float = 0
    repeat_penalty: float = 1.1
    stop: list[str] | None = None


class OllamaMessage(Shape):
    role: Literal["system", "user", "assistant"]
    content: str
    images: list[str] = []


class Ollama(ChatWithLogprobs):
    base_path: ClassVar = ""
    path: ClassVar = "/api/chat"

    messages: list[OllamaMessage] = Field(min_length=1)
    keep_alive: str | int = "5m"
    stream: Literal[False]
    truncate: Literal[False]
    shift: bool = True
    think: bool | str = False
    format: dict[str, Any] | Literal["json"] | None = None
    options: OllamaOptions = OllamaOptions()

    @property
    def pieces(self):
        """A message's images come before its text."""
        each = ([*map(image_file, message.images), message.content] for message in self.messages)
        return [piece for of_message in each for piece in of_message]

    @property
    def answer_schema(self):
        return None if self.format == "json" else self.format

    def success(self, reply):
        entries = self.entries(reply)
        return ({"logprobs": entries} if entries else {}) | {
            "model": self.model,
            "message": {"role": "assistant", "content": reply.text},
            "done": True,
            "done_reason": reply.finish or ("length" if reply.truncated else "stop"),
            "prompt_eval_count": 40 + self.image_tokens,
            "eval_count": 7,
        }

    @staticmethod
    def failure(message):
        return {"error": message}


class VLLM(OpenAI):
    base_path: ClassVar = "/vllm/v1"
    path: ClassVar = "/vllm/v1/chat/completions"

    top_k: int = 0
    chat_template_kwargs: dict[str, Any] | None = None


class HuggingFace(OpenAI):
    base_path: ClassVar = "/huggingface/v1"
    path: ClassVar = "/huggingface/v1/chat/completions"

    max_completion_tokens: None = None

    @staticmethod
    def failure(message):
        return {"error": message}


class Routing(Shape):
    require_parameters: bool = False
    order: list[str] | None = None
    allow_fallbacks: bool = True


class OpenRouter(OpenAI):
    base_path: ClassVar = "/api/v1"
    path: ClassVar = "/api/v1/chat/completions"

    top_k: int = 0
    provider: Routing = Routing()

    @model_validator(mode="after")
    def _schema_is_not_dropped(self):
        if self.answer_schema and not self.provider.require_parameters:
            raise ValueError("a schema is dropped silently without require_parameters")
        return self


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
    budget_tokens: ClassVar = 0


class BudgetedThinking(Shape):
    type: Literal["enabled"]
    budget_tokens: int = Field(ge=1024)


class Block(TextPart):
    text: str = Field(pattern=r"\S")
    cache_control: dict[str, str] | None = None


class Source(Shape):
    type: Literal["base64"]
    media_type: ImageType
    data: str


class ImageBlock(Shape):
    type: Literal["image"]
    source: Source

    @property
    def file(self):
        return image_file(self.source.data, self.source.media_type)


class AnthropicMessage(Shape):
    role: Literal["user", "assistant"]
    content: str | list[Block | ImageBlock]


class Anthropic(Chat):
    base_path: ClassVar = ""
    path: ClassVar = "/v1/messages"
    key_header: ClassVar = "x-api-key"
    required_headers: ClassVar = {"anthropic-version": "2023-06-01"}

    system: str | list[Block] = []
    messages: list[AnthropicMessage] = Field(min_length=1)
    max_tokens: int = Field(ge=1)
    temperature: float = Field(1, ge=0, le=1)
    top_p: float = Field(1, ge=0, le=1)
    top_k: int = Field(0, ge=0)
    stop_sequences: list[str] | None = None
    metadata: dict[Literal["user_id"], str] | None = None
    thinking: Thinking | BudgetedThinking | None = None
    output_config: OutputConfig = OutputConfig()

    @model_validator(mode="after")
    def _budget_leaves_room(self):
        if self.thinking and self.thinking.budget_tokens >= self.max_tokens:
            raise ValueError("max_tokens must be greater than thinking.budget_tokens")
        return self

    @property
    def pieces(self):
        return [*pieces(self.system), *super().pieces]

    @property
    def answer_schema(self):
        return self.output_config.format and self.output_config.format.definition

    def success(self, reply):
        thought = {"type": "thinking", "thinking": "Hm."}
        return {
            "type": "message",
            "model": self.model,
            "content": [thought, {"type": "text", "text": reply.text}],
            "stop_reason": reply.finish or ("max_tokens" if reply.truncated else "end_turn"),
            "usage": {
                "input_tokens": 30 + self.image_tokens,
                "cache_read_input_tokens": 10,
                "output_tokens": 7,
            },
        }

    @staticmethod
    def failure(message):
        return {"type": "error", "error": {"type": "api_error", "message": message}}


class Part(Shape):
    text: str


class Instruction(Shape):
    parts: list[Part] = Field(min_length=1)


class CamelShape(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class Blob(CamelShape):
    mime_type: ImageType
    data: str


class InlinePart(CamelShape):
    inline_data: Blob

    @property
    def file(self):
        return image_file(self.inline_data.data, self.inline_data.mime_type)


class Turn(Shape):
    role: Literal["user", "model"]
    parts: list[Part | InlinePart] = Field(min_length=1)


class ThinkingConfig(CamelShape):
    thinking_budget: int = -1
    thinking_level: Literal["minimal", "low", "medium", "high"] = "high"


class GenerationConfig(CamelShape):
    temperature: float = Field(1, ge=0, le=2)
    seed: int = Field(0, lt=2**31)
    max_output_tokens: int | None = Field(None, ge=1)
    top_p: float = Field(1, ge=0, le=1)
    top_k: int = Field(40, ge=1)
    stop_sequences: list[str] | None = None
    response_logprobs: bool = False
    logprobs: int | None = Field(None, ge=1, le=20)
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


class Gemini(Sent, CamelShape):
    base_path: ClassVar = "/v1beta"
    path: ClassVar = "/v1beta/models/scripted:generateContent"
    key_header: ClassVar = "x-goog-api-key"
    required_headers: ClassVar = {}
    model: ClassVar = "scripted"

    system_instruction: Instruction | None = None
    contents: list[Turn] = Field(min_length=1)
    safety_settings: list[dict[str, str]] | None = None
    generation_config: GenerationConfig = GenerationConfig()

    @property
    def pieces(self):
        turns = filter(None, [self.system_instruction, *self.contents])
        return [piece for turn in turns for piece in pieces(turn.parts)]

    @property
    def answer_schema(self):
        return self.generation_config.response_json_schema

    def success(self, reply):
        parts = [{"text": "Hm.", "thought": True}, {"text": reply.text}]
        candidate = {"content": {"role": "model", "parts": parts}} | self._logprobs(reply)
        usage = {
            "promptTokenCount": 40 + self.image_tokens,
            "candidatesTokenCount": 4,
            "thoughtsTokenCount": 3,
        }
        finish = reply.finish or ("MAX_TOKENS" if reply.truncated else "STOP")
        return {
            "candidates": [candidate | {"finishReason": finish}],
            "usageMetadata": usage,
            "modelVersion": self.model,
        }

    def _logprobs(self, reply):
        def entry(token, chance):
            return {"token": token, "logProbability": _entry(token, chance)["logprob"]}

        settings = self.generation_config
        if not (settings.response_logprobs and reply.tokens):
            return {}
        chosen = [entry(token, chances.get(token, 1e-9)) for token, chances in reply.chances]
        top = [
            {"candidates": [entry(*each) for each in _top(chances, settings.logprobs or 0)]}
            for _, chances in reply.chances
        ]
        return {"logprobsResult": {"chosenCandidates": chosen, "topCandidates": top}}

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
