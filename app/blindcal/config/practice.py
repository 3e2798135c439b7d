"""An item of the practice round, as a config or a request gives it."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from blindcal.messages import message
from blindcal.strict import StrictModel

MAX_PRACTICE_ITEMS = 100
MAX_EXPLANATION_LENGTH = 5000

# PostgreSQL cannot store a NUL.
Explanation = Annotated[
    str,
    Field(max_length=MAX_EXPLANATION_LENGTH),
    AfterValidator(lambda text: text.replace("\x00", "").replace("\r\n", "\n").strip()),
]


class PracticeEntry(StrictModel):
    id: str | None = None
    """The id of an item of the data."""
    item: dict[str, Any] | None = None
    """An item that is not in the data, with the same shown columns."""
    answers: dict[str, Any]
    """By the name of the question."""
    explanation: Explanation = ""

    @model_validator(mode="after")
    def _names_one_item(self) -> Self:
        if (self.id is None) == (self.item is None):
            raise ValueError(
                message(
                    "practice_needs_one_item",
                    "Give either `id`, for an item of the data, or `item` with its own text.",
                )
            )
        return self
