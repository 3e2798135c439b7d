"""Takes a judge's reply apart: its thinking, its JSON and its prose."""

import json
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

THINKING_TAG = r"(?:think|thinking|thought|reasoning|scratchpad)"
THINKING = re.compile(rf"<({THINKING_TAG})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the block themselves, so only its end is in the reply.
THINKING_END = re.compile(rf"</{THINKING_TAG}>", re.IGNORECASE)
FENCE = re.compile(r"```[ \t]*(?:json\w*)?", re.IGNORECASE)
OBJECT_START = re.compile(r'\{\s*"')
MAX_BROKEN_OBJECTS = 50


def fold(text: str) -> str:
    """Text without the differences that nobody means: case, width, spacing, invisible marks."""
    if not text.isascii():
        normal = unicodedata.normalize("NFKC", text)
        text = "".join(char for char in normal if unicodedata.category(char) != "Cf")
        text = text.replace("\N{VARIATION SELECTOR-16}", "")  # it only colours an emoji
    return " ".join(text.casefold().split())


def without_thinking(text: str) -> str:
    if text.lstrip().startswith("{"):  # a tag inside a JSON string is only being mentioned
        return text
    return THINKING_END.split(THINKING.sub("\n", text))[-1]


class Conflict:
    """Stands for the value of a key that a JSON object gives twice, differently."""


@dataclass(frozen=True)
class ParsedReply:
    objects: list[dict[str, Any]]
    """Its JSON objects, with folded keys."""
    prose: str
    """All that is neither JSON nor thinking."""

    @classmethod
    def parse(cls, text: str) -> Self:
        text = without_thinking(text)
        objects, prose = [], []
        taken = position = broken = 0
        while broken < MAX_BROKEN_OBJECTS and (start := OBJECT_START.search(text, position)):
            try:
                found, position = _DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                position, broken = start.end(), broken + 1
            else:
                objects.append(found)
                prose.append(text[taken : start.start()])
                taken = position
        return cls(objects, FENCE.sub("\n", "\n".join([*prose, text[taken:]])).strip())

    @property
    def is_empty(self) -> bool:
        return not self.objects and not self.prose

    def values(self, *key_sets: Collection[str]) -> list[Any]:
        """What each object says under the first set of keys that it uses."""
        return [value for found in self.objects for value in _values(found, key_sets)]


def _values(found: dict[str, Any], key_sets: tuple[Collection[str], ...]) -> list[Any]:
    if len(found) == 1 and isinstance(wrapped := next(iter(found.values())), dict):
        return _values(wrapped, key_sets)
    present = ([value for key, value in found.items() if key in keys] for keys in key_sets)
    return next(filter(None, present), [])


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(fold(key), value) != value:
            found[fold(key)] = Conflict()
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)
