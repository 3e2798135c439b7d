"""Reads and writes a draft's settings by location, and says what is wrong with them."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from blindcal.config.loading import Location, plain_message
from blindcal.config.settings import Settings

Document = dict[str, Any]

CALIBRATION: Location = ("judge_calibration",)

MESSAGES = {
    "int_parsing": "Give a whole number.",
    "float_parsing": "Give a number, such as 0.7.",
    "string_too_short": "This is required.",
    "too_short": "Give at least {min_length}.",
    "greater_than_equal": "This must be {ge:g} or more.",
    "less_than_equal": "This must be {le:g} or less.",
}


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


def problems_in(document: Document) -> dict[Location, str]:
    try:
        Settings.model_validate(document)
    except ValidationError as error:
        return {_location(problem): _message(problem) for problem in error.errors()}
    return {}


def _location(problem: ErrorDetails) -> Location:
    at = problem["loc"]
    # pydantic puts a question's type in the path.
    return at[:2] + at[3:] if within(at, ("annotation_schemes",)) else at


def _message(problem: ErrorDetails) -> str:
    if template := MESSAGES.get(problem["type"]):
        return template.format(**problem.get("ctx", {}))
    return plain_message(problem)
