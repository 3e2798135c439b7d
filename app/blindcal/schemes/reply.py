"""Takes a judge's reply apart: its thinking, its JSON and its prose."""

import json
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from blindcal.schemes.reading.thinking import without_thinking

FENCE = re.compile(r"```[ \t]{0,9}(?:json\w*)?", re.IGNORECASE)
OBJECT_START = re.compile(r'\{\s*+"')
MAX_BROKEN_OBJECTS = 50
MAX_ACCENTS = 8


def fold(text: str) -> str:
    """Text without the differences that nobody means: case, width, spacing, invisible marks."""
    return " ".join(fold_letters(text).split())


def fold_letters(text: str) -> str:
    if text.isascii():
        return text.lower()
    used = set(text)
    # The variation selector only colours an emoji.
    if unseen := [c for c in used if unicodedata.category(c) == "Cf" or c == "\ufe0f"]:
        text = re.sub(f"[{''.join(unseen)}]+", "", text)
    # Normalising sorts each letter's accents, in time that grows with the square of their number.
    accents = [c for c in used if unicodedata.combining(unicodedata.normalize("NFKD", c)[0])]
    if len(accents) > 1:
        accent = f"[{''.join(sorted(accents))}]"
        text = re.sub(f"({accent}{{{MAX_ACCENTS}}}){accent}+", r"\1", text)
    return unicodedata.normalize("NFKC", text).casefold()


class Conflict:
    """Stands for the value of a key that a JSON object gives twice, differently."""


@dataclass(frozen=True)
class ParsedReply:
    objects: list[dict[str, Any]]
    """Its JSON objects, with folded keys."""
    sources: list[str]
    """Each object as it was written."""
    pieces: list[str]
    """The text before, between and after the objects."""

    @classmethod
    def parse(cls, text: str) -> Self:
        text = without_thinking(text)
        objects, sources, pieces = [], [], []
        taken = position = broken = 0
        while broken < MAX_BROKEN_OBJECTS and (start := OBJECT_START.search(text, position)):
            try:
                found, position = _DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                position, broken = start.end(), broken + 1
            else:
                objects.append(found)
                sources.append(text[start.start() : position])
                pieces.append(text[taken : start.start()])
                taken = position
        return cls(objects, sources, [*pieces, text[taken:]])

    @classmethod
    def of_field(cls, key: str, value: Any) -> Self:
        return cls([{key: value}], [""], ["", ""])

    @cached_property
    def prose(self) -> str:
        """All that is neither JSON nor thinking."""
        return FENCE.sub("\n", "\n".join(self.pieces)).strip()

    @property
    def is_empty(self) -> bool:
        return not self.objects and not self.prose

    def values(self, *key_sets: Collection[str]) -> list[Any]:
        """What each object says under the first set of keys that it uses."""
        return [value for found in self.objects for value in values_in(found, *key_sets)]


def values_in(found: dict[str, Any], *key_sets: Collection[str]) -> list[Any]:
    while len(found) == 1 and isinstance(wrapped := next(iter(found.values())), dict):
        found = wrapped
    present = ([value for key, value in found.items() if key in keys] for keys in key_sets)
    return next(filter(None, present), [])


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(fold(key), value) != value:
            found[fold(key)] = Conflict()
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)
