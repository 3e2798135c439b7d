"""What templates/parts.html calls, under the name `rendering`."""

import json
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment

from blindcal.items.images import REFERENCE, Image
from blindcal.items.parts import text_format
from blindcal.rendering.lengths import is_long, length_of
from blindcal.rendering.markdown import PartRenderer

MAX_HEIGHT, MIN_SIDE = 480, 160
"""Of an image before it is zoomed, in CSS pixels."""
SHORT_LINE, MAX_LEVELS = 60, 12


def prepare_for_parts(environment: Environment) -> None:
    environment.globals["rendering"] = SimpleNamespace(
        renderer=PartRenderer,
        text_format=text_format,
        is_long=is_long,
        length_of=length_of,
        has_image=REFERENCE.search,
        fields=fields,
        indented=indented,
        fitted=fitted,
    )


def fields(given: str | dict[str, Any]) -> list[tuple[str, str]]:
    """The names and values of an object, or of its JSON. Anything else is one unnamed value."""
    value = _loaded(given) if isinstance(given, str) else given
    if not isinstance(value, dict):
        return [("", str(given))] if given else []
    return [(name, each if isinstance(each, str) else _json(each)) for name, each in value.items()]


def indented(text: str) -> str:
    """JSON that was written on one line gets several. Any other text stays as it is."""
    value = None if "\n" in text.strip() else _loaded(text)
    return _json(value) if isinstance(value, dict | list) else text


def fitted(image: Image) -> tuple[int, int]:
    scale = min(MAX_HEIGHT / image.height, max(1, MIN_SIDE / max(image.width, image.height)))
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _loaded(text: str) -> Any:
    """None unless it is JSON that can be written again with the same keys and values."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats, parse_float=_exactly)
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key")
    return found


def _exactly(written: str) -> float:
    if Decimal(repr(number := float(written))) != Decimal(written):
        raise ValueError("more digits than a float holds")
    return number


def _json(value: Any) -> str:
    line = json.dumps(value, ensure_ascii=False, default=str)
    # Indenting what is nested very deep would multiply its size.
    if len(line) <= SHORT_LINE or _is_deep(value):
        return line
    return json.dumps(value, ensure_ascii=False, default=str, indent=2)


def _is_deep(value: Any, levels: int = MAX_LEVELS) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deep(each, levels - 1) for each in inner)
