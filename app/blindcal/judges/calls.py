"""What goes to a judge and what comes back, whatever its kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Protocol

from pydantic import Field
from pydantic.dataclasses import dataclass as checked_dataclass

from blindcal.digest import digest
from blindcal.items.content import Content
from blindcal.schemes.base import Scheme

ModelName = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
TokenCount = Annotated[int, Field(ge=0, lt=2**31)]


@dataclass(frozen=True)
class JudgeRequest:
    scheme: Scheme
    content: Content
    """As the judge sees it: a pair may be swapped."""
    prompt: str
    """All that the judge is sent. Requests with the same prompt and schema share their replies."""
    reply_schema: Mapping[str, object] | None = None

    @cached_property
    def request_hash(self) -> str:
        return digest(self.prompt, self.reply_schema)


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


class Connection(Protocol):
    """Calls one judge, from many threads. Retries, pacing and storage are the caller's."""

    def call(self, request: JudgeRequest, seed: int) -> Completion:
        """One try. Raises CallError if no reply comes."""

    def close(self) -> None:
        """Ends the calls in flight too, where it can. It never waits for them."""
