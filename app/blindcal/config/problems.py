"""Pydantic's errors, as messages and places in the settings."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from blindcal.messages import Message, message

Location = tuple[str | int, ...]

REQUIRED = message("value_required", "This is required.")
INTEGER = message("value_not_integer", "This must be a valid integer")
NUMBER = message("value_not_number", "This must be a valid number")
BOOLEAN = message("value_not_boolean", "This must be true or false")
MAPPING = message("value_not_mapping", "This must hold keys and values")
UNREADABLE = message("value_unreadable", "This cannot be read. Check it for a typing mistake.")

BY_ERROR_TYPE = {
    "missing": REQUIRED,
    "int_type": INTEGER,
    "int_parsing": INTEGER,
    "int_from_float": INTEGER,
    "float_type": NUMBER,
    "float_parsing": NUMBER,
    "bool_type": BOOLEAN,
    "bool_parsing": BOOLEAN,
    "dict_type": MAPPING,
    "model_type": MAPPING,
    "model_attributes_type": MAPPING,
    "finite_number": message("value_not_finite", "This must be a finite number"),
    "string_type": message("value_not_text", "This must be a valid string"),
    "list_type": message("value_not_list", "This must be a valid list"),
    "literal_error": message("value_not_offered", "This must be {expected}"),
    "bool_or_literal": message(
        "value_not_boolean_or_offered", "This must be true, false, {expected}"
    ),
    "greater_than": message("value_not_above", "This must be greater than {gt:g}"),
    "greater_than_equal": message("value_below", "This must be greater than or equal to {ge:g}"),
    "less_than": message("value_not_below", "This must be less than {lt:g}"),
    "less_than_equal": message("value_above", "This must be less than or equal to {le:g}"),
    "string_too_short": message("text_empty", "This must not be empty"),
    "string_too_long": message(
        "text_too_long", "This is too long: the limit in characters is {max_length}"
    ),
    "string_pattern_mismatch": message(
        "text_invalid", "This holds a character that is not allowed"
    ),
    "too_short": message(
        "list_too_short", "This must list at least {min_length}, not {actual_length}"
    ),
    "too_long": message("list_too_long", "This must list at most {max_length}"),
    "union_tag_not_found": message("type_missing", "This needs the key {discriminator}"),
    "union_tag_invalid": message(
        "type_unknown", "{discriminator} is “{tag}”, but must be one of {expected_tags}"
    ),
}
"""The parameters are those of the error's context."""


def message_of(problem: ErrorDetails) -> Message:
    """Always in our own words, never in pydantic's or a parser's."""
    context = problem.get("ctx", {})
    if problem["type"] == "value_error":
        given = next(iter(context["error"].args), None)
        return given if isinstance(given, Message) else UNREADABLE
    if "expected" in context:
        context = context | {"expected": _choices(context["expected"])}
    known = BY_ERROR_TYPE.get(problem["type"])
    return known(**context) if known else UNREADABLE


def _choices(listed: str) -> str:
    """Pydantic lists them in English: 'a', 'b' or 'c'."""
    others, _, last = listed.rpartition(" or ")
    if not others:
        return last
    return message(
        "list_with_or", "{others:commas} or {last}", others=others.split(", "), last=last
    )


def problems_of(error: ValidationError) -> list[ErrorDetails]:
    """Each at its key in the config, without the names of types that pydantic puts in a path."""
    problems: list[ErrorDetails] = []
    for problem in error.errors(include_url=False):
        at = problem["loc"]
        if at[:1] == ("annotation_schemes",):
            at = at[:2] + at[3:]
        if problems and problems[-1]["loc"] == (*at[:-1], "bool") and _is_a_literal(at):
            # A setting that is a switch or a word fails once as each.
            problems.pop()
            at = at[:-1]
            if problem["type"] == "literal_error":
                problem["type"] = "bool_or_literal"
        problem["loc"] = at
        problems.append(problem)
    return problems


def _is_a_literal(at: Location) -> bool:
    return bool(at) and str(at[-1]).startswith("literal[")
