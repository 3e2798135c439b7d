"""What goes to a judge and what comes back, whatever its kind."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field, JsonValue
from pydantic.dataclasses import dataclass as checked_dataclass

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.items.images import Image, split_at_images
from blindcal.judges.images.sizes import image_tokens
from blindcal.schemes.base import Scheme

BYTES_PER_TOKEN = 4
MAX_REPLY_MEGABYTES = 4
SEEDS_APART = 2**16
HIDDEN = "(hidden)"
"""Shown in place of a secret."""

ModelName = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
TokenCount = Annotated[int, Field(ge=0, lt=2**31)]


def rough_tokens(text: str) -> float:
    return len(text.encode(errors="replace")) / BYTES_PER_TOKEN


@dataclass(frozen=True)
class JudgeRequest:
    scheme: Scheme
    content: Content
    """As the judge sees it: a pair may be swapped."""
    prompt: str
    """All that the judge is sent. Requests with the same prompt and schema share their replies."""
    reply_schema: Mapping[str, object] | None = None
    written: JsonValue = None
    """The user's own messages, body or argument, filled in. `prompt` is then this as JSON."""

    @cached_property
    def request_hash(self) -> str:
        # The images are listed too, as an item without them may have a reference as its text.
        return digest(self.prompt, self.reply_schema, *(image.hash for image in self.images))

    @cached_property
    def images(self) -> list[Image]:
        """One for each reference in the prompt. Their bytes are read when the call is made."""
        pieces = split_at_images(self.prompt, self.content.images)
        return [piece for piece in pieces if isinstance(piece, Image)]

    @property
    def text_tokens(self) -> float:
        return rough_tokens(self.prompt) - sum(rough_tokens(e.reference) for e in self.images)

    @property
    def tokens(self) -> float:
        """A guess at what the judge reads."""
        return self.text_tokens + sum(map(image_tokens, self.images))

    def seed(self, sample: int = 0, attempt: int = 0) -> int:
        """No two attempts at a request's votes share one, or their replies would be copies."""
        pair, attempt = divmod(attempt, 2)
        offset = SEEDS_APART * pair + 2 * sample + attempt
        return (int(self.request_hash[:8], 16) + offset) % 2**31


def as_written(scheme: Scheme, content: Content, written: JsonValue) -> JudgeRequest:
    return JudgeRequest(scheme, content, json.dumps(written, ensure_ascii=False), written=written)


class ShownRequest(NamedTuple):
    """A request as it is sent, but for its secrets."""

    target: str
    headers: Mapping[str, str]
    body: object

    def __str__(self) -> str:
        headers = [f"{name}: {value}" for name, value in self.headers.items()]
        body = json.dumps(self.body, ensure_ascii=False, indent=2)
        return "\n".join([self.target, *headers, "", body])


@dataclass(frozen=True, slots=True)
class HttpReply:
    status: int
    headers: Mapping[str, str]
    body: bytes


class Finish(StrEnum):
    COMPLETE = "complete"
    TRUNCATED = "truncated"
    REFUSED = "refused"


@checked_dataclass(frozen=True)
class Completion:
    """Checked, so that one odd reply cannot spoil the saving of those around it."""

    text: str
    finish: Finish = Finish.COMPLETE
    served_model: ModelName | None = None
    input_tokens: TokenCount | None = None
    output_tokens: TokenCount | None = None
    had_schema: bool = True
    """False if the endpoint rejected structured output, and was called without it."""
    logprobs: list[JsonValue] | None = None


class Connection(Protocol):
    """Calls one judge, from many threads. Retries, pacing and storage are the caller's."""

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        """One try. Raises CallError if no reply comes."""

    def close(self) -> None:
        """Ends the calls in flight too, where it can. It never waits for them."""
