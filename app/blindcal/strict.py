"""The base of every model that users write by hand."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from blindcal.messages import message
from blindcal.text import typed_number

MAX_SUGGESTIONS = 20


def as_offered(given: object, choices: Collection[str]) -> object:
    """The choice that differs from `given` only in letter case or separators, or else `given`."""
    if not choices or not isinstance(given, str) or given in choices:
        return given
    return next((choice for choice in choices if _bare(choice) == _bare(given)), given)


@cache
def choices_of(model: type[BaseModel], key: str) -> tuple[str, ...]:
    """The words that a field offers, if it has a fixed list."""
    annotation = model.model_fields[key].annotation
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else [annotation]
    return tuple(word for each in members if get_origin(each) is Literal for word in get_args(each))


def _takes_a_number(annotation: object) -> bool:
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return any(map(_takes_a_number, get_args(annotation)))
    return annotation in (int, float)


def _bare(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).casefold()


class StrictModel(BaseModel):
    """Immutable. It reads a choice in any letter case, and answers a misspelt key with advice."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _read_as_meant(cls, given: Any) -> Any:
        if isinstance(given, dict):
            unknown = [key for key in given if key not in cls.model_fields]
            if unknown:
                errors = [
                    cls._unknown_key(str(key), suggests=at < MAX_SUGGESTIONS)
                    for at, key in enumerate(unknown)
                ]
                raise ValidationError.from_exception_data(cls.__name__, errors)
            # A heading with nothing under it, as after commenting its lines out, is no setting.
            return {
                key: cls._as_meant(key, value)
                for key, value in given.items()
                if value is not None or not cls._is_heading(key)
            }
        return given

    @classmethod
    def _as_meant(cls, key: str, value: object) -> object:
        if isinstance(value, str) and _takes_a_number(cls.model_fields[key].annotation):
            value = typed_number(value)
        return as_offered(value, choices_of(cls, key))

    @classmethod
    def _is_heading(cls, key: str) -> bool:
        default = cls.model_fields[key].get_default(call_default_factory=True)
        return isinstance(default, BaseModel | list)

    @classmethod
    def _unknown_key(cls, key: str, *, suggests: bool) -> InitErrorDetails:
        """Finding the nearest key is slow, and only the first few problems are shown."""
        nearest = get_close_matches(key, cls.model_fields, n=1, cutoff=0.5) if suggests else []
        if nearest:
            advice = message("key_misspelt", "Unknown key. Did you mean {key}?", key=nearest[0])
        else:
            advice = message(
                "key_unknown", "Unknown key. Use {keys:commas}.", keys=list(cls.model_fields)
            )
        return InitErrorDetails(
            type="value_error", loc=(key,), input=None, ctx={"error": ValueError(advice)}
        )
