"""The base of every analysis's result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from blindcal.messages import AS_CODES, message
from blindcal.stats.figure import Figure

NOT_APPLICABLE = Figure(
    note=message("figure_not_applicable", "This figure does not apply to this type of question.")
)


class Finding(BaseModel):
    """A field that is left at its default is left out of the JSON.

    So a new field needs a default, or the reports that earlier releases stored would not open.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    @property
    def set_fields(self) -> dict[str, Any]:
        """To build a wider finding from."""
        return {name: value for name, value in self if name in self.model_fields_set}

    def spanning(self, other: Self) -> Self:
        """Each interval is widened to hold the other finding's too."""
        widened = {
            name: _spanning(own, getattr(other, name)) for name, own in self.set_fields.items()
        }
        return self.model_copy(update=widened)

    def to_json(self) -> dict[str, Any]:
        """For readers: each message is a sentence."""
        return self.model_dump(mode="json", exclude_unset=True)

    def to_stored(self) -> dict[str, Any]:
        """For the database: each message is its code and parameters."""
        return self.model_dump(mode="json", exclude_unset=True, context=AS_CODES)

    @classmethod
    def analyses(cls) -> dict[str, "Measured"]:
        """By field, in the order of the fields."""
        return {
            name: mark
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Measured)
        }

    @classmethod
    def measured(cls, *subject: object) -> dict[str, Any]:
        found = ((name, each, each.by(*subject)) for name, each in cls.analyses().items())
        return {name: value for name, each, value in found if value is not None or each.keeps_null}


@dataclass(frozen=True)
class Measured:
    """Registers an analysis: it marks the field of a finding that the analysis fills."""

    by: Callable[..., object]
    template: str | None = None
    """The name of its view of the report, in `templates/report/views/`."""
    keeps_null: bool = True
    """False leaves the field out where the analysis gives None."""


def _spanning(own: Any, other: Any) -> Any:
    if isinstance(own, dict):
        return {key: _spanning(each, other[key]) for key, each in own.items()}
    return own.spanning(other) if isinstance(own, Figure | Finding) else own
