"""Fills columns into JSON that a user wrote, and changes nothing else."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from pydantic import JsonValue

from blindcal.items.literals import with_strings

PLACEHOLDER = re.compile(r"\{\{ *([^{}\n]*[^{}\n ]) *\}\}|\{([^{}\n]+)\}")
"""`{{ name }}` or `{name}`."""


def name_in(placeholder: re.Match[str]) -> str:
    return placeholder[1] or placeholder[2]


def filled(template: JsonValue, values: Mapping[str, str]) -> JsonValue:
    """In one pass and inside strings only, so that an item's braces and quotes stay text."""
    fill = partial(PLACEHOLDER.sub, lambda found: values.get(name_in(found), found[0]))
    return with_strings(template, fill)


def names_in(template: JsonValue) -> list[str]:
    """Whatever stands in braces, once each."""
    found = (each for text in strings_in(template) for each in PLACEHOLDER.finditer(text))
    return list(dict.fromkeys(map(name_in, found)))


def strings_in(template: JsonValue) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, list | dict):
        for each in template.values() if isinstance(template, dict) else template:
            yield from strings_in(each)
