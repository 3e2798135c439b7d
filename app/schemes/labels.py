"""The named labels that a question offers."""

import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from app.schemes.base import Name
from app.strict import StrictModel

MAX_LABELS = 100


class Label(StrictModel):
    name: Name
    tooltip: str = ""
    key_value: str | None = Field(None, min_length=1, max_length=1)


def fold(text: str) -> str:
    """Text without the differences that nobody means: case, width, spacing, invisible marks."""
    if not text.isascii():
        normal = unicodedata.normalize("NFKC", text)
        text = "".join(char for char in normal if unicodedata.category(char) != "Cf")
    return " ".join(text.casefold().split())


def describe(labels: list[Label]) -> str:
    if not any(label.tooltip or "," in label.name for label in labels):
        return ", ".join(label.name for label in labels)
    return "\n".join(
        f"- {label.name}: {label.tooltip}" if label.tooltip else f"- {label.name}"
        for label in labels
    )


def _from_bare_name(given: Any) -> Any:
    return given if isinstance(given, dict | Label) else {"name": given}


def _distinct(labels: list[Label]) -> list[Label]:
    names = [fold(label.name) for label in labels]
    keys = [label.key_value.lower() for label in labels if label.key_value]
    for what, values in (("label", names), ("key", keys)):
        for value in values:
            if values.count(value) > 1:
                raise ValueError(f"The {what} “{value}” is listed twice. Each must differ.")
    return labels


Labels = Annotated[
    list[Annotated[Label, BeforeValidator(_from_bare_name)]],
    Field(max_length=MAX_LABELS),
    AfterValidator(_distinct),
]
