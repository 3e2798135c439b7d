"""Reads and writes a draft's settings by location, and says what is wrong with them."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from blindcal.config.problems import REQUIRED, Location, message_of, problems_of
from blindcal.config.settings import Settings
from blindcal.messages import Message, message

Document = dict[str, Any]

CALIBRATION: Location = ("judge_calibration",)

IN_A_FORM = {
    "int_parsing": message("form_not_integer", "Give a whole number."),
    "float_parsing": message("form_not_number", "Give a number, such as 0.7."),
    "string_too_short": REQUIRED,
    "too_short": message("form_too_few", "Give at least {min_length}."),
    "greater_than_equal": message("form_below", "This must be {ge:g} or more."),
    "less_than_equal": message("form_above", "This must be {le:g} or less."),
}
"""By pydantic's error type, where a form words it otherwise than a config does."""


def get(document: Document, at: Location, default: Any = None) -> Any:
    found: Any = document
    for part in at:
        if found is None or (isinstance(found, dict) and part not in found):
            return default
        found = found[part]
    return found


def put(document: Document, at: Location, value: Any) -> None:
    if at[:-1] and get(document, at[:-1]) is None:
        put(document, at[:-1], {})
    get(document, at[:-1])[at[-1]] = value


def forget(document: Document, at: Location) -> None:
    """Leave the setting to its default."""
    (get(document, at[:-1]) or {}).pop(at[-1], None)


def name_of(at: Location) -> str:
    """The name and id of this setting in a form."""
    return "-".join(str(part) for part in at if part not in CALIBRATION)


def within(at: Location, outer: Location) -> bool:
    return at[: len(outer)] == outer


def problems_in(document: Document) -> dict[Location, Message]:
    try:
        Settings.model_validate(document)
    except ValidationError as error:
        return {problem["loc"]: _message(problem) for problem in problems_of(error)}
    return {}


def _message(problem: ErrorDetails) -> Message:
    known = IN_A_FORM.get(problem["type"])
    return known(**problem.get("ctx", {})) if known else message_of(problem)
