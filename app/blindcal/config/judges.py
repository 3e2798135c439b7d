"""How a live judge is described."""

import re
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from blindcal.schemes.base import Name
from blindcal.strict import StrictModel

EndpointType = Literal[
    "openai", "anthropic", "gemini", "ollama", "vllm", "openrouter", "huggingface"
]

ADJUSTABLE = {"api_key", "max_concurrency", "requests_per_minute", "timeout", "num_ctx", "price"}
"""Settings that cannot change an answer, and so may change in the middle of a run."""


class Price(StrictModel):
    """For a million tokens, in the currency of the budget."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


class JudgeSettings(StrictModel):
    endpoint_type: EndpointType
    model: Name
    name: str = Field("", max_length=200)
    family: str | None = Field(None, max_length=200)
    base_url: str | None = None
    api_key: str | None = Field(None, repr=False)
    revision: int = Field(0, ge=0)
    """Raised when the model behind the name has changed, so that no old reply is reused."""
    prompt: str | None = None
    examples: list[str] = Field(default_factory=list)
    reference_keys: list[str] = Field(default_factory=list)
    explain: bool = True
    abstain: bool = False
    pattern: str | None = None
    structured_output: bool = True
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1)
    think: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    timeout: float = Field(300, gt=0, le=3600)
    max_concurrency: int = Field(16, ge=1, le=1024)
    requests_per_minute: int | None = Field(None, ge=1)
    num_ctx: int = Field(8192, ge=64)
    price: Price | None = None

    @field_validator("base_url")
    @classmethod
    def _plain_web_address(cls, address: str | None) -> str | None:
        if not address:
            return None
        address = address.strip().rstrip("/")
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("Give a full address, such as http://127.0.0.1:8080/v1.")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("Leave passwords and ?queries out of the address; use api_key.")
        return address

    @field_validator("pattern")
    @classmethod
    def _is_a_regular_expression(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"This is no regular expression: {error}.") from None
        return pattern or None

    @field_validator("api_key")
    @classmethod
    def _fits_in_a_header(cls, key: str | None) -> str | None:
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("The key holds a character that no key has. Paste it again.")
        return key or None
