"""Lists and objects in a cell: as JSON, or as pandas and Ragas write them to a CSV file."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from typing import Any

from pydantic import JsonValue

STRING = r"""(?:'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")"""
NUMPY = re.compile(
    rf"(?P<value>{STRING}|\}})(?P<gap>\s++(?=['\"{{]))?|array(?=\()|,\s*+dtype=\w+|['\"].*",
    re.DOTALL,
)
"""NumPy writes no commas between a list's values, and an inner list as `array([…], dtype=…)`."""


def structure(source: str) -> Any:
    """None unless the whole cell is one list or object."""
    text = source.strip()
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(NUMPY.sub(_as_python, text))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def with_strings(value: JsonValue, change: Callable[[str], JsonValue]) -> JsonValue:
    """A copy of a JSON value, with each string changed but for the keys."""
    if isinstance(value, list):
        return [with_strings(each, change) for each in value]
    if isinstance(value, dict):
        return {key: with_strings(each, change) for key, each in value.items()}
    return change(value) if isinstance(value, str) else value


def _as_python(found: re.Match[str]) -> str:
    if found["value"]:
        return found["value"] + ("," if found["gap"] else "")
    return found[0] if found[0][0] in "'\"" else ""  # an unclosed quote stays, and fails to parse
