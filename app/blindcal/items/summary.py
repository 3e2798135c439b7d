"""An item in one line of plain words, for lists."""

import re
from collections.abc import Iterator
from typing import Any

from blindcal.items.content import Content
from blindcal.items.formats import Formats
from blindcal.items.literals import structure
from blindcal.items.parts import Part, parse, text_format
from blindcal.items.plain import without_images, words_of
from blindcal.text import WIDE

LOOKED_AT = 2000
MARKS = re.compile(
    r"^ *(?:```|~~~).*|^[ |:-]{3,}$|^ *(?:#{1,6}|[-*+>]) |\*\*|`|(?<=\])\(https?://[^\s)]*\)",
    re.MULTILINE,
)
BORDERS = re.compile(r"\s*\|[\s|]*")
BREAK_IN_CHINESE = re.compile(rf"(?<=[{WIDE}])\r?\n(?=[{WIDE}])")


def summary_of(content: Content, formats: Formats, answer: int | None = None) -> str:
    """Of the text, or of a pair's answer 0 or 1. It is empty if that is only images."""
    is_text = answer is None
    source = content.text if answer is None else content.responses[answer]
    given = formats.text if is_text else formats.responses
    # The answers of a pair follow its text, so no turn in that text is the judged one.
    said = _said(parse(source, None, content.images), is_prompt=is_text and bool(content.responses))
    if (value := structure(said)) is not None:
        said = ", ".join(_values(value))
    said = without_images(said, content.images, " ")[:LOOKED_AT]
    if given not in ("text", "code") and text_format(said) == "markdown":
        said = BORDERS.sub(" · ", MARKS.sub("", said)).strip(" ·\n")
    return " ".join(BREAK_IN_CHINESE.sub("", said).split())


def _said(part: Part, *, is_prompt: bool) -> str:
    if not part.turns:
        return words_of(part)
    turn = part.turns[-1] if is_prompt else part.judged_turn or part.turns[-1]
    called = ", ".join(f"{call.name}(…)" for call in turn.calls)
    return turn.text or called or next((each.text for each in turn.results), "")


def _values(value: Any, name: object = "", levels: int = 8) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield f"{name}: {value}" if name else str(value)
    elif levels:
        for key, each in value.items() if isinstance(value, dict) else (("", e) for e in value):
            yield from _values(each, key, levels - 1)
