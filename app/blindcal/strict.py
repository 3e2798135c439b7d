"""The base of every model that users write by hand."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from blindcal.messages import message


class StrictModel(BaseModel):
    """Immutable, and answers a misspelt key with the nearest right one."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            unknown = [key for key in given if key not in cls.model_fields]
            if unknown:
                errors = [cls._unknown_key(str(key)) for key in unknown]
                raise ValidationError.from_exception_data(cls.__name__, errors)
            # A heading with nothing under it, as after commenting its lines out, is no setting.
            return {k: v for k, v in given.items() if v is not None or not cls._is_heading(k)}
        return given

    @classmethod
    def _is_heading(cls, key: str) -> bool:
        default = cls.model_fields[key].get_default(call_default_factory=True)
        return isinstance(default, BaseModel | list)

    @classmethod
    def _unknown_key(cls, key: str) -> InitErrorDetails:
        nearest = get_close_matches(key, cls.model_fields, n=1, cutoff=0.5)
        if nearest:
            advice = message("key_misspelt", "Unknown key. Did you mean {key}?", key=nearest[0])
        else:
            advice = message(
                "key_unknown", "Unknown key. Use {keys:commas}.", keys=list(cls.model_fields)
            )
        return InitErrorDetails(
            type="value_error", loc=(key,), input=None, ctx={"error": ValueError(advice)}
        )
