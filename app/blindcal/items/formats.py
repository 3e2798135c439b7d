"""How each shown column is read, where the config says so."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from blindcal.strict import StrictModel

Format = Literal["text", "markdown", "code", "chat", "passages", "image"]


class Formats(StrictModel):
    """None is by shape. They are no part of an item, so changing them loses no label."""

    text: Format | None = None
    context: Mapping[str, Format] = Field(default_factory=dict)
    responses: Format | None = None
    """One for both answers of a pair, so that their looks do not tell them apart."""


BY_SHAPE = Formats()
